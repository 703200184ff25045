//! Collects the meaning of a line while an agent's parser reads it.

use pan_model::{Content, Kind};

use crate::json::Json;
use crate::text::trimmed;
use crate::{Image, Parsed, Title};

/// A line's meaning so far, and the one image that the caller wants, once it is met.
#[derive(Default)]
pub struct Reading {
    pub parsed: Parsed,
    /// An item's index, and an image's within it.
    pub wanted: Option<(u32, u32)>,
    pub image: Option<Image>,
}

impl Reading {
    /// Adds an item.
    pub fn push(&mut self, content: Content) {
        self.push_with(content, &[]);
    }

    /// Adds an item that holds images.
    pub fn push_with(&mut self, content: Content, pictures: &[Picture<'_>]) {
        if let Some((part, index)) = self.wanted
            && part as usize == self.parsed.items.len()
        {
            self.image = pictures.get(index as usize).and_then(Picture::load);
        }
        let images = pictures.len().try_into().unwrap_or(u32::MAX);
        self.parsed.items.push(Content { images, ..content });
    }

    /// Adds an item of plain text, unless that is blank.
    pub fn say(&mut self, kind: Kind, text: &str) {
        if !text.trim().is_empty() {
            self.push(Content::new(kind, trimmed(text)));
        }
    }

    /// Adds a notice of an error.
    pub fn fail(&mut self, text: &str) {
        self.push(Content { failed: true, ..Content::new(Kind::Notice, text.trim()) });
    }

    /// Notes the line's time, if it is one.
    pub fn at(&mut self, timestamp: Json<'_>) {
        if timestamp.is_string() {
            self.parsed.at = timestamp.word().parse().ok().or(self.parsed.at);
        }
    }

    /// Notes a title, unless it is blank.
    pub fn title(&mut self, text: Json<'_>, chosen: bool) {
        let text = text.text().trim().to_owned();
        self.parsed.title = (!text.is_empty()).then_some(Title { text, chosen });
    }
}

/// An inline image that has not been decoded.
pub struct Picture<'a> {
    media_type: &'static str,
    data: Json<'a>,
}

impl<'a> Picture<'a> {
    /// Base64 data, if its type is one that cannot hold a script.
    pub fn new(media_type: &str, data: Json<'a>) -> Option<Self> {
        let raster = ["image/png", "image/jpeg", "image/gif", "image/webp"];
        let media_type = raster.into_iter().find(|known| *known == media_type)?;
        data.is_string().then_some(Self { media_type, data })
    }

    /// A `data:` URL; any other is never loaded.
    pub fn from_url(url: Json<'a>) -> Option<Self> {
        Self::new(url.word().strip_prefix("data:")?.split_once(";base64,")?.0, url)
    }

    fn load(&self) -> Option<Image> {
        let data = self.data.text();
        let base64 = data.split_once(',').map_or(&*data, |(_, base64)| base64);
        let valid =
            base64.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        valid.then(|| Image { media_type: self.media_type, base64: base64.to_owned() })
    }
}
