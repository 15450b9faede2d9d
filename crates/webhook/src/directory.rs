//! A certificate that someone else keeps in a directory, such as a mounted Secret.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;

use crate::{CertificateError, Pair, Tls};

/// The names that Kubernetes' TLS Secrets use, and those that the Operator Lifecycle Manager does.
const NAMES: [(&str, &str); 2] = [("tls.crt", "tls.key"), ("apiserver.crt", "apiserver.key")];

#[derive(Debug, thiserror::Error)]
pub enum DirectoryError {
    #[error("found neither tls.crt nor apiserver.crt in {0}")]
    Missing(String),
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{certificate} and {key}: {cause}")]
    Invalid { certificate: PathBuf, key: PathBuf, cause: CertificateError },
}

pub struct CertificateDirectory {
    certificate: PathBuf,
    key: PathBuf,
    /// Compared by content: times and inodes miss some ways of replacing a file.
    presented: Option<(Vec<u8>, Vec<u8>)>,
}

impl CertificateDirectory {
    /// The first of `directories` that holds a certificate.
    pub fn find(directories: &[PathBuf]) -> Result<Self, DirectoryError> {
        directories
            .iter()
            .flat_map(|directory| NAMES.map(|(certificate, key)| (directory.join(certificate), directory.join(key))))
            .find(|(certificate, _)| certificate.try_exists().unwrap_or(true))
            .map(|(certificate, key)| Self { certificate, key, presented: None })
            .ok_or_else(|| {
                let names: Vec<_> = directories.iter().map(|directory| directory.display().to_string()).collect();
                DirectoryError::Missing(names.join(" or "))
            })
    }

    /// Presents the files if they have changed, and says whether they had. On an error the last good pair stays.
    pub fn load(&mut self, tls: &Tls) -> Result<bool, DirectoryError> {
        let files = (read(&self.certificate)?, read(&self.key)?);
        if self.presented.as_ref() == Some(&files) {
            return Ok(false);
        }
        let invalid =
            |cause| DirectoryError::Invalid { certificate: self.certificate.clone(), key: self.key.clone(), cause };
        let pair = Pair::from_pem(&files.0, &files.1).map_err(invalid)?;
        // At start-up an expired pair is taken all the same: the reconcilers work without it, and its renewal is picked up.
        if self.presented.is_some() && pair.expires < Timestamp::now() {
            return Err(invalid(CertificateError::Expired(pair.expires)));
        }
        tls.present(pair);
        self.presented = Some(files);
        Ok(true)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, DirectoryError> {
    fs::read(path).map_err(|cause| DirectoryError::Read { path: path.to_owned(), cause })
}
