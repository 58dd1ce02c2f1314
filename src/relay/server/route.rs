//! What a request's method and target ask for, read as ntfy reads them.

use super::event::ID_LENGTH;
use super::limits::{TOPIC_NAME_BYTES, TOPICS_PER_READ};
use super::response::Refusal;

#[derive(Debug, PartialEq)]
pub enum Route {
    Preflight,
    Health,
    Publish { topic: String },
    Poll(Query),
    Stream(Query),
    File { name: String },
}

#[derive(Debug, PartialEq)]
pub struct Query {
    pub topics: Vec<String>,
    pub since: Since,
    /// Keeps only the message with this id.
    pub id: Option<String>,
}

/// Which stored messages a reader wants.
#[derive(Debug, PartialEq)]
pub enum Since {
    None,
    Latest,
    /// From this Unix time on, so 0 is all.
    Time(u64),
    /// After this message, or all if it is not known.
    Id(String),
}

/// `now` is the Unix time, from which a span counts back.
pub fn route(method: &str, target: &str, now: u64) -> Result<Route, Refusal> {
    let (path, parameters) = target.split_once('?').unwrap_or((target, ""));
    let path = percent_decoded(path);
    let path = path.strip_prefix('/').ok_or(Refusal::NotFound)?;
    match (method, path.strip_suffix("/json")) {
        ("OPTIONS", _) => Ok(Route::Preflight),
        ("POST" | "PUT", _) if is_name(path) => Ok(Route::Publish { topic: path.to_owned() }),
        ("GET", Some(topics)) => read(topics, parameters, now),
        ("GET" | "HEAD", _) if path == "v1/health" => Ok(Route::Health),
        ("GET" | "HEAD", _) => Ok(Route::File { name: if path.is_empty() { "index.html" } else { path }.to_owned() }),
        _ => Err(Refusal::NotFound),
    }
}

fn read(list: &str, parameters: &str, now: u64) -> Result<Route, Refusal> {
    let mut topics: Vec<String> = Vec::new();
    for topic in list.split(',') {
        if !is_name(topic) {
            return Err(Refusal::NotFound);
        } else if topics.iter().any(|known| known == topic) {
            continue;
        } else if topics.len() == TOPICS_PER_READ {
            return Err(Refusal::TooManyTopics);
        }
        topics.push(topic.to_owned());
    }

    let parameter = |name: &str| {
        let value = parameters.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        value.filter(|value| !value.is_empty()).map(percent_decoded)
    };
    let poll = parameter("poll").is_some_and(|value| ["1", "yes", "true"].contains(&&*value.to_ascii_lowercase()));
    let since = match parameter("since") {
        Some(text) => since(text, now).ok_or(Refusal::BadSince)?,
        None if poll => Since::Time(0),
        None => Since::None,
    };
    let query = Query { topics, since, id: parameter("id") };
    Ok(if poll { Route::Poll(query) } else { Route::Stream(query) })
}

fn since(text: String, now: u64) -> Option<Since> {
    Some(match &*text {
        "all" => Since::Time(0),
        "latest" => Since::Latest,
        "none" => Since::None,
        _ if text.len() == ID_LENGTH && is_name(&text) => Since::Id(text),
        _ => Since::Time(text.parse().ok().or_else(|| Some(now.saturating_sub(span_seconds(&text)?)))?),
    })
}

/// A span such as `30s`, `1.5h` or `1h30m`, rounded up.
fn span_seconds(mut text: &str) -> Option<u64> {
    let mut seconds = 0.0;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|symbol: char| !symbol.is_ascii_digit() && symbol != '.')?);
        let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
        let (rest, unit) = units.iter().find_map(|(name, unit)| Some((rest.strip_prefix(name)?, unit)))?;
        seconds += number.parse::<f64>().ok()? * unit;
        text = rest;
    }
    Some(seconds.ceil() as u64)
}

fn is_name(text: &str) -> bool {
    (1..=TOPIC_NAME_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// Every name that the relay knows is ASCII, so other escapes need not come out right.
fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => decoded.extend([char::from(byte)].into_iter().chain(rest.chars())),
            None => decoded.extend(["%", piece]),
        }
    }
    decoded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn since_of(text: &str) -> Result<Since, Refusal> {
        match route("GET", &format!("/a/json?since={text}"), 10_000)? {
            Route::Stream(query) => Ok(query.since),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn since_takes_times_spans_and_ids() {
        for (text, time) in [("all", 0), ("9000", 9000), ("30s", 9970), ("1h30m", 4600), ("1.5m", 9910), ("99h", 0)] {
            assert_eq!(since_of(text), Ok(Since::Time(time)), "{text}");
        }
        assert_eq!(since_of("abcdefABC123"), Ok(Since::Id("abcdefABC123".into())));
        for text in ["soon", "1d", "h", "1h30", "1..2s", "%C3%A9"] {
            assert_eq!(since_of(text), Err(Refusal::BadSince), "{text}");
        }
    }

    #[test]
    fn topics_are_decoded_and_read_once() {
        let query = Query { topics: vec!["a".into(), "b".into()], since: Since::Time(0), id: None };
        assert_eq!(route("GET", "/a%2Cb,a/json?poll=1&idle=x", 0), Ok(Route::Poll(query)));
    }
}
