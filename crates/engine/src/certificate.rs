//! Self-managed serving certificates.
