//! The node's HTTP side: commands, health and metrics.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::{get, post};
use cleave_cloud_wire::charter::KeyHash;
use cleave_cloud_wire::{decode, encode};
use sha2::{Digest, Sha256};

use crate::protocol::*;
use crate::{Node, lock, metrics};

type Shared = State<Arc<Node>>;

pub fn router(node: Arc<Node>) -> Router {
    let format = [(header::CONTENT_TYPE, "text/plain; version=0.0.4")];
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route(
            "/metrics",
            get(async |node: Shared| (format, metrics::text(&node))),
        )
        .route(
            CHALLENGE_PATH,
            get(async |node: Shared| lock(&node.warrants).challenge()),
        )
        .route(COMMAND_PATH, post(command))
        .with_state(node)
}

async fn command(
    State(node): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Vec<u8>, (StatusCode, String)> {
    let failure = |code| move |error| (code, format!("{error:#}"));
    let (owner, digest) = authorize(&node, &headers).map_err(failure(StatusCode::FORBIDDEN))?;
    let request = read(body, digest)
        .await
        .map_err(failure(StatusCode::BAD_REQUEST))?;
    // It is carried out even if its sender goes away.
    let outcome = tokio::spawn(async move { node.obey(owner, request).await }).await;
    let answer = outcome.map_err(anyhow::Error::from).flatten();
    Ok(encode(&answer.map_err(failure(StatusCode::CONFLICT))?))
}

fn authorize(node: &Node, headers: &HeaderMap) -> Result<(KeyHash, [u8; 32])> {
    let bytes = headers
        .get(WARRANT_HEADER)
        .and_then(|it| hex::decode(it).ok());
    let warrant: Warrant = bytes
        .and_then(|it| decode(&it))
        .context("the command is not signed")?;
    Ok((lock(&node.warrants).take(&warrant)?, warrant.digest))
}

async fn read(body: Body, digest: [u8; 32]) -> Result<Request> {
    let bytes = to_bytes(body, MAX_BYTES)
        .await
        .context("the command was cut, or is over 512 MiB")?;
    ensure!(
        Sha256::digest(&bytes) == digest,
        "the command is not the one that was signed"
    );
    decode(&bytes).context("the command is from another version of Cleave")
}
