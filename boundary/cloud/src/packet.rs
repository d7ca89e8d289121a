//! The part of a packet between two functions that nodes read. `cleave_flows` has the rest.
//!
//! ```text
//! packet:  u32 kind,  u32 sender,  u32 receiver,  ...     in little-endian
//! ```

/// A function's instance, by its position in the deployment.
pub type Member = u32;

/// What starts any message on a line that is not a packet.
pub const NOT_A_PACKET: u8 = 0;

/// The sender and the receiver that a packet claims, if it is one.
#[inline]
pub fn ends(message: &[u8]) -> Option<[Member; 2]> {
    let ([[kind, ..], from, to, ..], _) = message.as_chunks::<4>() else {
        return None;
    };
    (*kind != NOT_A_PACKET).then_some([*from, *to].map(u32::from_le_bytes))
}
