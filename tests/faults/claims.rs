//! No way of running, resuming or pooling tests gives a claim that they do not support.
