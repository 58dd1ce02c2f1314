//! Tests of the library that need no process: the protocol's vectors, the wait's simulation and the parsers' properties.

mod invariants;
mod properties;
mod simulation;
mod vectors;
