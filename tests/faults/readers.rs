//! Logs and other tools' models are read as their writers mean them, or refused.
