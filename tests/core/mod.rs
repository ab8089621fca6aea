//! From a model's text to its figures, tests and claims, through the library and through the binary.

mod assessing;
mod calibration;
mod capturing;
mod carried;
mod cases;
mod closed_forms;
mod collections;
mod commands;
mod conditional;
mod covering;
mod diagnostics;
mod estimates;
mod explain_size;
mod layers;
mod library;
mod loops;
mod partial_check;
mod properties;
mod random_models;
mod ranking;
mod running;
mod shapes;
mod slicing;
mod stored;
mod strategies;
mod streaming;
