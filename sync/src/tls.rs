//! TLS in which each end is its Ed25519 machine key (RFC 7250).
//!
//! The handshake proves only that the other end holds the key that it shows. Whether that machine
//! is a member is decided afterwards, so that it can be told.

use std::sync::Arc;

use pan_vault::{Identity, MachineId};
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::AlwaysResolvesClientRawPublicKeys;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use zeroize::Zeroizing;

const ALPN: &[u8] = b"pan";
/// The DER that comes before the 32 bytes of an Ed25519 key (RFC 8410).
const PUBLIC_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const PRIVATE_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// The settings for dialling and for listening.
pub fn configs(identity: &Identity) -> (QuicClientConfig, QuicServerConfig) {
    const SUPPORTED: &str = "ring has Ed25519, TLS 1.3 and QUIC's initial cipher";
    #[allow(deprecated, reason = "ring has no post-quantum exchange; the data is sealed with one")]
    let provider = Arc::new(ring::default_provider());
    let verifier = Arc::new(AnyMachine(provider.signature_verification_algorithms));
    let private = Zeroizing::new([PRIVATE_PREFIX, identity.signing_key().as_bytes()].concat());
    let key = Arc::new(CertifiedKey::new(
        vec![[PUBLIC_PREFIX, &identity.machine().0].concat().into()],
        ring::sign::any_eddsa_type(&private.as_slice().into()).expect(SUPPORTED),
    ));

    let mut client = rustls::ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&TLS13])
        .expect(SUPPORTED)
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone())
        .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(key.clone())));
    client.alpn_protocols = vec![ALPN.into()];
    client.enable_sni = false;
    client.resumption = rustls::client::Resumption::disabled();

    let mut server = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&TLS13])
        .expect(SUPPORTED)
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(key)));
    server.alpn_protocols = vec![ALPN.into()];
    server.send_tls13_tickets = 0;
    (client.try_into().expect(SUPPORTED), server.try_into().expect(SUPPORTED))
}

/// The machine at the other end.
pub fn peer(connection: &quinn::Connection) -> Option<MachineId> {
    machine(connection.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?.first()?).ok()
}

fn machine(key: &[u8]) -> Result<MachineId, rustls::Error> {
    let key = key.strip_prefix(PUBLIC_PREFIX).and_then(|key| key.try_into().ok());
    key.map(MachineId).ok_or(CertificateError::BadEncoding.into())
}

#[derive(Debug)]
struct AnyMachine(WebPkiSupportedAlgorithms);

/// The part that rustls's two verifier traits have in common.
macro_rules! check_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            verify_tls13_signature_with_raw_key(message, &key.as_ref().into(), signature, &self.0)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for AnyMachine {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        machine(key).map(|_| ServerCertVerified::assertion())
    }

    check_signatures!();
}

impl ClientCertVerifier for AnyMachine {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        machine(key).map(|_| ClientCertVerified::assertion())
    }

    check_signatures!();
}
