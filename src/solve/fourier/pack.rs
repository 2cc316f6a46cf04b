//! Complex numbers side by side, one for each of several modes, so that arithmetic becomes vector instructions.

use std::ops::{Add, Mul, Sub};

pub type Complex = nalgebra::Complex<f64>;

pub const PACKED: usize = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct Pack {
    re: Reals,
    im: Reals,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Reals([f64; PACKED]);

impl Pack {
    pub const ZERO: Pack = Pack { re: Reals([0.0; PACKED]), im: Reals([0.0; PACKED]) };
    pub const ONE: Pack = Pack { re: Reals([1.0; PACKED]), ..Pack::ZERO };

    /// Zeros fill any places that are left.
    pub fn of(numbers: impl IntoIterator<Item = Complex>) -> Pack {
        let mut pack = Pack::ZERO;
        numbers.into_iter().enumerate().for_each(|(place, number)| pack.set(place, number));
        pack
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> Complex {
        Complex::new(self.re.0[place], self.im.0[place])
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, number: Complex) {
        (self.re.0[place], self.im.0[place]) = (number.re, number.im);
    }

    #[inline(always)]
    pub fn sum(&self) -> Complex {
        (self.get(0) + self.get(1)) + (self.get(2) + self.get(3))
    }

    /// The largest modulus, or up to √2 times that.
    pub fn size(&self) -> f64 {
        (0..PACKED).map(|place| self.get(place).l1_norm()).fold(0.0, f64::max)
    }
}

macro_rules! elementwise {
    ($($operator:ident $name:ident $sign:tt),*) => {$(
        impl $operator for Reals {
            type Output = Reals;

            #[inline(always)]
            fn $name(self, Reals(b): Reals) -> Reals {
                let Reals(a) = self;
                Reals([a[0] $sign b[0], a[1] $sign b[1], a[2] $sign b[2], a[3] $sign b[3]])
            }
        }
    )*};
}

elementwise!(Add add +, Sub sub -, Mul mul *);

impl Add for Pack {
    type Output = Pack;

    #[inline(always)]
    fn add(self, other: Pack) -> Pack {
        Pack { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Pack {
    type Output = Pack;

    #[inline(always)]
    fn sub(self, other: Pack) -> Pack {
        Pack { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Pack {
    type Output = Pack;

    #[inline(always)]
    fn mul(self, other: Pack) -> Pack {
        Pack { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl Mul<f64> for Pack {
    type Output = Pack;

    #[inline(always)]
    fn mul(self, factor: f64) -> Pack {
        let factor = Reals([factor; PACKED]);
        Pack { re: self.re * factor, im: self.im * factor }
    }
}
