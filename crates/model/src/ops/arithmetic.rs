//! The operators.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{Argument, Expr, Shape};

impl<'m> Expr<'m> {
    fn plus(self, other: Self) -> Self {
        self.add_multiple(1.0, other)
    }

    fn minus(self, other: Self) -> Self {
        self.add_multiple(-1.0, other)
    }

    fn times(self, other: Self) -> Self {
        match (self.shape(), other.shape()) {
            (Shape::Scalar, _) if other.fixed_scalar().is_none() => other.scaled_by(self),
            (_, Shape::Scalar) => self.scaled_by(other),
            _ => self.entrywise_product(other),
        }
    }

    fn over(self, other: Self) -> Self {
        // One division and many multiplications beat many divisions.
        if other.shape() == Shape::Scalar || other.fixed_values().is_some() {
            self.times(other.recip())
        } else {
            self.quotient(other)
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $implementation:ident;)*) => {$(
        impl<'m, A: Into<Argument<'m>>> $operator<A> for Expr<'m> {
            type Output = Self;

            fn $method(self, other: A) -> Self {
                self.$implementation(self.model().constant(other))
            }
        }

        operators!(@left $operator $method $implementation: f64, &[f64], &Vec<f64>);
    )*};
    (@left $operator:ident $method:ident $implementation:ident: $($left:ty),*) => {$(
        impl<'m> $operator<Expr<'m>> for $left {
            type Output = Expr<'m>;

            fn $method(self, other: Expr<'m>) -> Expr<'m> {
                other.model().constant(self).$implementation(other)
            }
        }
    )*};
}

operators! {
    Add add plus;
    Sub sub minus;
    Mul mul times;
    Div div over;
}

impl Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}
