//! Values and plans, against closed forms, enumeration and brute force. All fields are simulated.

mod actions;
mod common;
mod enumeration;
mod goals;
mod honesty;
mod large_maps;
mod networks;
mod objectives;
mod recommendations;
mod searches;
mod values;

type Outcome = Result<(), Box<dyn std::error::Error>>;
