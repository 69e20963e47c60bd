//! The built-in operations, each with the methods of [`Expr`](crate::Expr) that make it.

mod arithmetic;
mod binary;
mod index;
pub(crate) mod linear;
mod matrix;
mod structure;
mod total;
mod unary;
