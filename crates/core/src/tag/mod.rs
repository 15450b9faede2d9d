//! Labels as cloud tags.
