//! Sealing: one zstd frame inside one age file.

use std::io::{self, Write};

use parking_lot::Mutex;
use zeroize::Zeroizing;
use zstd::bulk::{Compressor, Decompressor};

use crate::{Error, Result};

const LEVEL: i32 = 3;

/// Setting up a context costs more than compressing one line, so used ones are kept.
static COMPRESSORS: Mutex<Vec<Compressor<'static>>> = Mutex::new(Vec::new());

/// Frees the contexts that are not in use.
pub fn release() {
    COMPRESSORS.lock().clear();
}

/// Compresses and encrypts.
pub fn seal(to: &age::pq::Recipient, plain: &[u8]) -> Result<Vec<u8>> {
    let idle = COMPRESSORS.lock().pop();
    let mut compressor = idle.map_or_else(|| Compressor::new(LEVEL), Ok).map_err(Error::Sealed)?;
    let packed = compressor.compress(plain);
    COMPRESSORS.lock().push(compressor);
    // Boxed, so that its spare room, which is most of it, need not be wiped.
    let packed = Zeroizing::new(packed.map_err(Error::Sealed)?.into_boxed_slice());
    encrypt(to, &packed).map_err(Error::Sealed)
}

/// Undoes [`seal`], refusing to make more than `limit` bytes.
pub fn open(with: &age::pq::Identity, sealed: &[u8], limit: usize) -> Result<Vec<u8>> {
    let open = || {
        let packed = Zeroizing::new(age::decrypt(with, sealed).map_err(io::Error::other)?);
        let size = zstd::zstd_safe::get_frame_content_size(&packed).ok().flatten();
        let size = size.filter(|&size| size <= limit as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Decompressor::new()?.decompress(&packed, size as usize)
    };
    open().map_err(Error::Sealed)
}

fn encrypt(to: &age::pq::Recipient, packed: &[u8]) -> io::Result<Vec<u8>> {
    let encryptor =
        age::Encryptor::with_recipients([to as _].into_iter()).map_err(io::Error::other)?;
    let mut writer = encryptor.wrap_output(Vec::with_capacity(packed.len() + 4096))?;
    writer.write_all(packed)?;
    writer.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_key_opens_and_only_within_the_limit() {
        let key = age::pq::Identity::generate();
        let sealed = seal(&key.to_public(), &[7; 5000]).unwrap();
        assert_eq!(open(&key, &sealed, 5000).unwrap(), [7; 5000]);
        assert!(open(&key, &sealed, 4999).is_err());
        assert!(open(&key, &sealed[..sealed.len() - 1], 5000).is_err());
        assert!(open(&age::pq::Identity::generate(), &sealed, 5000).is_err());
    }
}
