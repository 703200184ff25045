//! Times as a person types them, in this machine's time zone.

use jiff::civil::{Date, DateTime, Weekday};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use pan_model::api::Failure;

use crate::Result;

/// The end of a snooze: a word, a span from now, or a time.
pub fn ahead(text: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let (today, evening) = (now.date(), now.date().at(18, 0, 0, 0));
    let morning = |day: Date| local(day.at(9, 0, 0, 0));
    let at = match text {
        "hour" => now.timestamp().checked_add(1.hour()).ok(),
        "evening" if now.datetime() < evening => local(evening),
        "evening" => evening.tomorrow().ok().and_then(local),
        "tomorrow" => today.tomorrow().ok().and_then(morning),
        "week" => today.nth_weekday(1, Weekday::Monday).ok().and_then(morning),
        _ => from_now(text, Span::abs).or_else(|| exact(text)),
    };
    at.ok_or_else(|| unknown(text, "hour, evening, tomorrow, week, a span such as 90m"))
}

/// A span ago, or a time. A date alone is its start, or with `is_end` its last moment.
pub fn past(text: &str, is_end: bool) -> Result<Timestamp> {
    let day = text.parse::<Date>().ok().filter(|day| is_end && day.to_string() == text);
    let at = day.and_then(|day| local(day.at(23, 59, 59, 999_999_999)));
    let at = at.or_else(|| from_now(text, |span| -span.abs())).or_else(|| exact(text));
    at.ok_or_else(|| unknown(text, "a span such as 3d"))
}

/// A time to the minute.
pub fn written(at: Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn from_now(text: &str, directed: fn(Span) -> Span) -> Option<Timestamp> {
    Some(ZonedDateTime::now().checked_add(directed(text.parse().ok()?)).ok()?.timestamp())
}

fn exact(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| local(text.parse().ok()?))
}

fn local(at: DateTime) -> Option<Timestamp> {
    jiff::tz::TimeZone::system().to_timestamp(at).ok()
}

fn unknown(text: &str, others: &str) -> Failure {
    Failure::new(format!("{text:?} is not a time.")).hint(format!(
        "Give {others}, a date such as 2030-01-31, or a time such as 2030-01-31T09:00."
    ))
}
