//! What `benches/cloud.py` compares cloud functions with, on the libraries that they use.
//!
//! ```text
//! baselines cipher         seals and opens 1 KiB twice, as a request and its reply are
//! baselines respond URL    answers NATS requests with their bodies, once it has printed a line
//! baselines request URL    makes them; the case is the number in flight
//! ```
//!
//! The first and the last are workers, as `benches/programs/worker.h` describes.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

const SUBJECT: &str = "baseline";
static BODY: [u8; 1024] = [1; 1024];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["cipher"] => serve(async |_, count| cipher(count).ok().context("the cipher failed")).await,
        ["respond", url] => respond(async_nats::connect(url).await?).await,
        ["request", url] => {
            let client = async_nats::connect(url).await?;
            serve(async |in_flight, count| request(&client, in_flight, count).await).await
        }
        _ => bail!("usage: baselines cipher | respond URL | request URL"),
    }
}

async fn serve(run: impl AsyncFn(usize, usize) -> Result<()>) -> Result<()> {
    for line in std::io::stdin().lines() {
        let numbers: Result<Vec<usize>, _> = line?.split(' ').map(str::parse).collect();
        let [case, warm_up, count] = numbers?[..] else {
            bail!("a line must be CASE WARM_UP COUNT")
        };
        run(case, warm_up).await?;
        let start = Instant::now();
        run(case, count).await?;
        let nanoseconds = start.elapsed().as_secs_f64() * 1e9 / count as f64;
        println!("{nanoseconds:.3} {count}");
    }
    Ok(())
}

fn cipher(count: usize) -> Result<(), ring::error::Unspecified> {
    let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &[0; 32])?);
    let (mut text, nonce) = (BODY, || Nonce::assume_unique_for_key([0; 12]));
    for _ in 0..2 * count {
        let tag = key.seal_in_place_separate_tag(nonce(), Aad::empty(), &mut text)?;
        key.open_in_place_separate_tag(nonce(), Aad::empty(), tag, &mut text, 0..)?;
    }
    Ok(())
}

async fn respond(client: async_nats::Client) -> Result<()> {
    let mut requests = client.subscribe(SUBJECT).await?;
    client.flush().await?;
    println!("ready");
    while let Some(request) = requests.next().await {
        let subject = request.reply.context("a message is not a request")?;
        client.publish(subject, request.payload).await?;
    }
    Ok(())
}

async fn request(client: &async_nats::Client, in_flight: usize, count: usize) -> Result<()> {
    let one = async |_| {
        let reply = client.request(SUBJECT, BODY[..].into()).await?;
        ensure!(reply.payload == BODY[..], "a reply is wrong");
        Ok(())
    };
    let replies = stream::iter(0..count).map(one).buffer_unordered(in_flight);
    replies.try_collect().await
}
