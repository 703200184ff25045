//! Turning any crate's error into a message and a hint.

use std::io;
use std::path::{Path, PathBuf};

use pan_model::api::{Cause, Failure, Trouble};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Failure),
    #[error(transparent)]
    Trouble(#[from] Trouble),
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Vault(#[from] pan_vault::Error),
    #[error(transparent)]
    Index(#[from] pan_index::Error),
    #[error(transparent)]
    Agent(#[from] pan_agents::Error),
    #[error(transparent)]
    Git(#[from] pan_git::Error),
    #[error(transparent)]
    Mesh(#[from] pan_sync::Error),
    #[error(transparent)]
    Store(#[from] pan_sync::store::Error),
    #[error(transparent)]
    Catalog(#[from] pan_model::CatalogError),
}

impl Error {
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }

    /// The error and its causes as one sentence.
    pub fn sentence(&self) -> String {
        let causes =
            std::iter::successors(Some(self as &dyn std::error::Error), |error| error.source());
        let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        let mut chars = text.trim_end_matches('.').chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).chain(['.']).collect()
    }

    fn hint(&self) -> Option<String> {
        use pan_sync::Error as Mesh;
        let hint = match self {
            Self::Git(pan_git::Error::MissingBase { .. }) => {
                "Fetch that commit and try again, or continue without the code (--no-code)."
            }
            Self::Mesh(Mesh::Bind { .. }) => {
                "Stop what is using that port, or choose another with `pan up --listen ADDR:PORT`."
            }
            Self::Mesh(Mesh::MalformedCode | Mesh::WrongCode { attempts_left: 1.. }) => {
                "Compare it with what `pan vault invite` shows on the other machine."
            }
            Self::Mesh(
                Mesh::WrongCode { .. }
                | Mesh::UsedCode
                | Mesh::ExpiredCode
                | Mesh::CancelledCode
                | Mesh::NoInvitation,
            ) => "Run `pan vault invite` on the other machine for a new code.",
            Self::Mesh(Mesh::CodeIsNotForKeeper) => {
                "Run `pan vault invite --keeper` on the other machine for a keeper's code."
            }
            Self::Mesh(Mesh::CodeIsForKeeper) => {
                "To make it one, run `pan down` and `pan up --keeper` here. Otherwise run `pan vault invite` there without --keeper."
            }
            Self::Mesh(Mesh::NotKeeper) => {
                "Run `pan down` and `pan up --keeper` there, or leave out --keeper to give it the key."
            }
            Self::Mesh(Mesh::KeeperIsTaken) => {
                "Run `pan vault invite` on an ordinary machine of that vault. Its code works through the keeper: `pan vault join CODE --peer KEEPER`, or `pan vault add KEEPER --code CODE`."
            }
            Self::Mesh(Mesh::OtherRole) => "Pair it as a new machine, with an empty PAN_HOME.",
            Self::Mesh(Mesh::NobodyFound) => {
                "Check the code. If the machines are on different networks or a VPN, add --peer HOST:PORT."
            }
            Self::Mesh(Mesh::UnknownHost { .. } | Mesh::Unreachable { .. }) => {
                "Use an address that `pan vault invite` shows, and check that no firewall blocks its UDP port."
            }
            Self::Vault(error)
            | Self::Mesh(Mesh::Vault(error))
            | Self::Index(pan_index::Error::Vault(error)) => match error {
                pan_vault::Error::DamagedEntry(_) | pan_vault::Error::DamagedObject(_) => REPAIR,
                error if error.is_of_damaged_database() => REPAIR,
                pan_vault::Error::UnknownPhrase | pan_vault::Error::KeylessPhrase => {
                    "Check the phrase and the address. If files are still arriving there, try again when they have."
                }
                pan_vault::Error::RemovedPhrase => "Use the newest phrase.",
                pan_vault::Error::RemovedMachine => {
                    "Recover into an empty pan home, by setting PAN_HOME."
                }
                pan_vault::Error::Newer { .. } => "Upgrade pan on this machine.",
                _ => return None,
            },
            Self::Index(pan_index::Error::Read(_)) | Self::Agent(pan_agents::Error::Source(_)) => {
                REPAIR
            }
            Self::Index(error) if error.is_damage() => {
                "The index is being rebuilt from the vault. Try again in a moment."
            }
            _ => return None,
        };
        Some(hint.into())
    }
}

const REPAIR: &str = "Run `pan vault check`, with another machine online to repair from.";

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(failure) => failure,
            error => Trouble::from(error).into(),
        }
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        use pan_agents::Error::{NoInterpreter, NotInstalled};
        match error {
            Error::Trouble(trouble) => trouble,
            Error::Refused(Failure { message, hint, .. }) => {
                Self { cause: Cause::Other, message, hint }
            }
            Error::Agent(error @ (NotInstalled { .. } | NoInterpreter { .. })) => error.into(),
            error => Self { hint: error.hint(), ..Self::new(Cause::Other, error.sentence()) },
        }
    }
}
