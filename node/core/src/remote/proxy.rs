//! The setting that names the host of the user's own HTTPS proxy, and the link that signs in through it.

use pan_model::api::{Failure, Proxy};
use pan_web::Host;
pub use pan_web::ProxyHost;
use qrcodegen::{QrCode, QrCodeEcc};

use crate::error::Result;
use crate::node::Node;
use crate::{Home, config};

pub fn load(home: &Home) -> Result<ProxyHost> {
    let proxy = ProxyHost::default();
    proxy.set(config::proxy_host(home)?);
    Ok(proxy)
}

impl Node {
    pub fn proxy_host(&self) -> ProxyHost {
        self.remote.proxy.clone()
    }

    pub fn proxy(&self) -> Result<Option<Proxy>> {
        let Some(host) = self.remote.proxy.get() else { return Ok(None) };
        let (upstream, sign_in) = self.url.split_once("/#").unwrap_or((&self.url, ""));
        let link = format!("https://{host}/#{sign_in}");
        let code = QrCode::encode_text(&link, QrCodeEcc::Low)
            .map_err(|error| Failure::new(format!("Cannot make a QR code: {error}.")))?;
        let row =
            |y| (0..code.size()).map(|x| if code.get_module(x, y) { '#' } else { ' ' }).collect();
        let code = (0..code.size()).map(row).collect();
        Ok(Some(Proxy { host: host.to_string(), upstream: upstream.into(), link, code }))
    }

    pub fn set_proxy(&self, host: Option<&str>) -> Result<Option<Proxy>> {
        let host = host.map(|typed| Host::try_from(typed.to_owned())).transpose();
        let host = host.map_err(|why| Failure::new(why + "."))?;
        config::set_proxy_host(&self.home, host.as_ref().map(ToString::to_string))?;
        self.remote.proxy.set(host);
        self.proxy()
    }
}
