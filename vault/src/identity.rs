//! A machine's own keys: one signs its entries and connections, the other opens the epochs wrapped for it.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::{fmt, fs};

use age::secrecy::ExposeSecret;
use data_encoding::HEXLOWER;
use ed25519_dalek::SigningKey;
use zeroize::Zeroizing;

use crate::{Error, MachineId, Result};

const SIGNING: &str = "# signing key: ";

/// A machine's secret keys.
pub struct Identity {
    pub(crate) signing: SigningKey,
    pub(crate) unwrapping: age::pq::Identity,
}

impl Identity {
    /// Reads the keys at `path`, making them first if there are none.
    pub fn load_or_create(path: &Path) -> Result<Self> {
        match fs::read_to_string(path) {
            Ok(text) => {
                Self::parse(&Zeroizing::new(text)).ok_or_else(|| Error::BadKey(path.into()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Self::from_seed(rand::random()).saved(path)
            }
            Err(error) => Err(Error::at(path)(error)),
        }
    }

    /// New keys whose machine id follows from `seed`.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self { signing: SigningKey::from_bytes(&seed), unwrapping: age::pq::Identity::generate() }
    }

    /// Puts the keys at `path`, in place of any that are there.
    pub fn saved(self, path: &Path) -> Result<Self> {
        self.write(path).map_err(Error::at(path))?;
        Ok(self)
    }

    /// The machine's name among its peers.
    pub fn machine(&self) -> MachineId {
        MachineId(self.signing.verifying_key().to_bytes())
    }

    /// The key with which the machine proves who it is on a connection.
    pub fn signing_key(&self) -> &SigningKey {
        &self.signing
    }

    /// A digest of `name` that is stable on this machine and tells others nothing.
    pub fn digest(&self, name: &[u8]) -> [u8; 16] {
        let key = Zeroizing::new(blake3::derive_key("pan private digest", self.signing.as_bytes()));
        let hash = blake3::keyed_hash(&key, name);
        std::array::from_fn(|at| hash.as_bytes()[at])
    }

    fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let seed =
            Zeroizing::new(HEXLOWER.decode(lines.next()?.strip_prefix(SIGNING)?.as_bytes()).ok()?);
        let signing = SigningKey::from_bytes(seed.as_slice().try_into().ok()?);
        Some(Self { signing, unwrapping: lines.next()?.parse().ok()? })
    }

    /// The signing key goes in a comment, so that the file is also an identity file for `age`.
    fn write(&self, path: &Path) -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        let seed = Zeroizing::new(HEXLOWER.encode(self.signing.as_bytes()));
        writeln!(file, "{SIGNING}{}\n{}", *seed, self.unwrapping.to_string().expose_secret())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        fs::File::open(folder)?.sync_all()
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({:?})", self.machine())
    }
}
