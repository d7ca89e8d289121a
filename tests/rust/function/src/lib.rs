//! Every function of app.toml. Each handler tries one part of `cleave::function`.

use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use cleave::function::{self, Failure, Request, Session, Timer, call, on, on_session, sleep};
use futures::channel::oneshot;
use futures::future::{Either, select, try_join_all};
use futures::stream::{FuturesUnordered, StreamExt};
use sha2::{Digest, Sha256};

cleave::function!(init, start = start);

type Text = Result<String, Failure>;

static AT_INIT: OnceLock<Option<usize>> = OnceLock::new();
static HELD: Mutex<Vec<oneshot::Sender<String>>> = Mutex::new(Vec::new());
static DROPPED_TOTALS: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
struct Total(u32);

impl Drop for Total {
    fn drop(&mut self) {
        DROPPED_TOTALS.fetch_add(1, Relaxed);
    }
}

fn init() {
    AT_INIT.get_or_init(function::instance);
    on("echo", async |request| Ok(request.body().to_vec()));
    on("about", about);
    on("relay", relay);
    on("crates", crates);
    on("files", files);
    on("overlap", overlap);
    on("flood", flood);
    on("abandon", abandon);
    on("sessions", sessions);
    on("timers", timers);
    on("once", async |request| {
        Ok(function::call_once("key", "keeper", "files", request.body()).await?)
    });
    on("oversized", async |_| Ok(vec![0; 2_000_000]));
    on("slow", async |request| {
        sleep(Duration::from_millis(request.text()?.parse()?)).await;
        Ok(request.body().to_vec())
    });
    on("thread", async |_| {
        let thread = std::thread::spawn(|| function::block_on(call("back", "slow", "5")));
        Ok(thread.join().or(Err("the thread has panicked"))??)
    });
    on("hold", async |_| {
        let (sender, receiver) = oneshot::channel();
        HELD.lock()?.push(sender);
        Ok(receiver.await?)
    });
    on("release", async |request| {
        let sender = HELD.lock()?.pop().ok_or("nothing is held")?;
        sender.send(request.text()?.into())?;
        Ok("")
    });
    on_session("add", async |request, total: &mut Total| {
        total.0 += request.text()?.parse::<u32>()?;
        Ok(total.0.to_string())
    });
    on_session("total", async |_, total: &mut Total| {
        Ok(total.0.to_string())
    });
    on_session("append", async |request, text: &mut String| {
        *text += request.text()?;
        Ok(text.clone())
    });
    on("dropped", async |_| {
        Ok(DROPPED_TOTALS.load(Relaxed).to_string())
    });
}

async fn start() {
    sleep(Duration::from_millis(1)).await;
    function::log(&format!("started as {:?}", function::instance()));
}

async fn about(request: Request<'_>) -> Text {
    let about = serde_json::json!({
        "type": request.kind(),
        "caller": request.caller(),
        "greeting": function::setting("greeting"),
        "instance": [AT_INIT.get().copied().flatten(), function::instance()],
        "backs": function::instances("back").ok(),
    });
    Ok(about.to_string())
}

/// The body is a call's three arguments.
async fn relay(request: Request<'_>) -> Text {
    let (to, kind, body): (String, String, String) = serde_json::from_slice(request.body())?;
    Ok(match call(&to, &kind, body).await {
        Ok(reply) => String::from_utf8(reply)?,
        Err(function::Error::Failed(why)) => format!("Failed: {}", String::from_utf8(why)?),
        Err(error) => format!("{error:?}"),
    })
}

async fn crates(request: Request<'_>) -> Text {
    let mut words: HashMap<String, String> = serde_json::from_slice(request.body())?;
    for word in words.values_mut() {
        let digest = Sha256::digest(&*word);
        *word = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    }
    Ok(serde_json::to_string(&words)?)
}

/// Adds the body to a file, by the longest way.
async fn files(request: Request<'_>) -> Text {
    fs::create_dir_all("notes/drafts")?;
    let old = match fs::exists("notes/all")? {
        true => fs::read_to_string("notes/all")?,
        false => String::new(),
    };
    fs::write("notes/drafts/one", old + request.text()?)?;
    fs::copy("notes/drafts/one", "notes/drafts/two")?;
    fs::rename("notes/drafts/two", "notes/all")?;
    fs::remove_dir_all("notes/drafts")?;
    let count = fs::read_dir("notes")?.count();
    Ok(format!("{count} {}", fs::read_to_string("notes/all")?))
}

/// The replies in the order in which they come. This polls only the futures that are woken.
async fn overlap(_: Request<'_>) -> Result<Vec<u8>, Failure> {
    let calls = ["900", "0", "400"].map(|time| call("back/0", "slow", time));
    let replies: Vec<_> = FuturesUnordered::from_iter(calls).collect().await;
    let replies: Result<Vec<_>, _> = replies.into_iter().collect();
    Ok(replies?.join(&b' '))
}

/// Far more calls than the receivers take at once.
async fn flood(_: Request<'_>) -> Result<Vec<u8>, Failure> {
    let calls = (0..200).map(|number| call("back", "echo", format!("{number} ")));
    Ok(try_join_all(calls).await?.concat())
}

/// Drops a call that is in flight, and outlasts its reply.
async fn abandon(_: Request<'_>) -> Result<Vec<u8>, Failure> {
    let slow = Box::pin(call("back", "slow", "500"));
    if let Either::Left(_) = select(slow, Box::pin(sleep(Duration::from_millis(5)))).await {
        return Err("the slow call has won".into());
    }
    Ok(call("back", "slow", "600").await?)
}

async fn sessions(_: Request<'_>) -> Result<Vec<u8>, Failure> {
    let (one, other) = (Session::open("back/1")?, Session::open("back/1")?);
    let calls = [
        one.call("add", "1"),
        other.call("add", "10"),
        one.call("append", "a"),
        one.call("add", "2"),
        one.call("append", "b"),
        other.call("total", ""),
    ];
    Ok(try_join_all(calls).await?.join(&b' '))
}

/// Counts the runs of three timers, and then the actions that have not been dropped.
async fn timers(_: Request<'_>) -> Text {
    let tick = Duration::from_millis(2);
    let runs: Arc<[AtomicU32; 3]> = Arc::default();
    let (first, second, third) = (runs.clone(), runs.clone(), runs.clone());
    let once = function::after(tick, async move || _ = first[0].fetch_add(1, Relaxed))?;
    let never = function::after(tick * 20, async move || _ = second[1].fetch_add(1, Relaxed))?;
    let cancels = (never.cancel(), never.cancel());

    let own = Arc::new(OnceLock::<Timer>::new());
    let shared = own.clone();
    let repeated = function::every(tick, async move || {
        sleep(tick).await;
        if third[2].fetch_add(1, Relaxed) == 2 {
            shared.wait().cancel();
        }
    })?;
    own.get_or_init(|| repeated);
    while runs[2].load(Relaxed) < 3 {
        sleep(tick).await;
    }
    sleep(tick * 50).await;
    let left = Arc::strong_count(&runs) - 1;
    Ok(format!("{runs:?} {cancels:?} {} {left}", once.cancel()))
}
