//! An image as SGX builds, measures and enters it. The tools, the loader and the enclave share this.
#![no_std]

pub mod gate;
pub mod identity;
pub mod measure;
pub mod pages;
