//! Greets a client, by way of two instances of `echo` at once.

use cleave::function::{self, Failure, Request, call};
use futures::try_join;

cleave::function!(init);

fn init() {
    function::on("greet", greet);
}

async fn greet(request: Request<'_>) -> Result<Vec<u8>, Failure> {
    let name = request.text()?;
    if name.is_empty() {
        return Err("send a name".into());
    }
    let greeting = function::setting("greeting").ok_or("no greeting is set")?;
    let text = format!("{greeting}, {name}!");
    let (first, second) = try_join!(call("echo/0", "echo", &text), call("echo/1", "echo", &text))?;
    // The host reads the log, so the name stays out of it.
    function::log("greeted a client");
    Ok([first, second].join(&b'\n'))
}
