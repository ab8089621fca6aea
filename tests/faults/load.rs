//! A load passes only if it was offered.
