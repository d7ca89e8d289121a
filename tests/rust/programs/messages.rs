//! Talks to the enclave of reverser.c.

use std::time::{Duration, Instant};

use cleave::Error;
use cleave::message::{Party, receive};

fn main() -> Result<(), Error> {
    let reverser = Party::load(c"reverser")?;
    assert_eq!(Party::load(c"absent"), Err(Error::NOT_FOUND));
    let worker = reverser.add_worker()?;

    reverser.send(1, 21)?;
    reverser.send_bytes(2, b"stressed")?;
    let (second, first) = (receive(None, Some(2), None)?, receive(None, None, None)?);
    assert_eq!((first.sender, first.id, second.word), (reverser, 1, 0));
    println!("{} {}", first.word, String::from_utf8_lossy(&second.bytes));

    // This is larger than the channel.
    let mut large: Vec<_> = (0..=250).cycle().take(200_000).collect();
    reverser.send_bytes(3, &large)?;
    large.reverse();
    assert!(receive(Some(reverser), Some(3), Some(Duration::MAX))?.bytes == large);

    Party::HOST.send(4, 9)?;
    assert_eq!(receive(Some(Party::HOST), None, None)?.word, 9);
    assert_eq!(reverser.send(u32::MAX, 0), Err(Error::INVALID));
    assert_eq!(receive(None, Some(u32::MAX), None), Err(Error::INVALID));

    // With its worker gone, the enclave does not answer.
    drop(worker);
    reverser.send(5, 1)?;
    let (start, limit) = (Instant::now(), Duration::from_millis(50));
    assert_eq!(receive(None, None, Some(limit)), Err(Error::TIMED_OUT));
    assert!(start.elapsed() >= limit / 2);
    Ok(())
}
