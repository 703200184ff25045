//! Times as a person types them, in this machine's time zone.

use jiff::civil::{Date, DateTime, Weekday};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use pan_model::api::Failure;

use crate::Result;

const TOO_FAR: &str = "it is too far from now";

/// The end of a snooze: a word, a span from now, or a time.
pub fn ahead(text: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let (today, evening) = (now.date(), now.date().at(18, 0, 0, 0));
    let morning = |day: Date| local(day.at(9, 0, 0, 0));
    let others = "hour, evening, tomorrow, week, a span such as 90m";
    let at = match text {
        "hour" => now.timestamp().checked_add(1.hour()).ok(),
        "evening" if now.datetime() < evening => local(evening),
        "evening" => evening.tomorrow().ok().and_then(local),
        "tomorrow" => today.tomorrow().ok().and_then(morning),
        "week" => today.nth_weekday(1, Weekday::Monday).ok().and_then(morning),
        _ => return span_or_time(text, Span::abs).map_err(|why| refusal(text, &why, others)),
    };
    at.ok_or_else(|| refusal(text, TOO_FAR, others))
}

/// A span ago, or a time. A date alone is its start, or with `is_end` its last moment.
pub fn past(text: &str, is_end: bool) -> Result<Timestamp> {
    let day = text.parse::<Date>().ok().filter(|day| is_end && day.to_string() == text);
    let at = day.and_then(|day| local(day.at(23, 59, 59, 999_999_999)));
    at.map_or_else(|| span_or_time(text, |span| -span.abs()), Ok)
        .map_err(|why| refusal(text, &why, "a span such as 3d"))
}

/// A time to the minute.
pub fn written(at: Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// The time, or why the text is none.
fn span_or_time(text: &str, directed: fn(Span) -> Span) -> std::result::Result<Timestamp, String> {
    let at = match (text.parse::<Span>(), text.parse::<Timestamp>(), text.parse::<DateTime>()) {
        (Ok(span), _, _) => {
            ZonedDateTime::now().checked_add(directed(span)).ok().map(|at| at.timestamp())
        }
        (_, Ok(at), _) => Some(at),
        (_, _, Ok(at)) => local(at),
        (_, _, Err(error)) => {
            let is_number = |text: &str| text.parse::<u64>().is_ok();
            return Err(match text.split_once('-') {
                Some((year, _)) if is_number(year) => error.to_string(),
                None if is_number(text) => "it has no unit".into(),
                _ => "it is neither a span nor a date that pan can read".into(),
            });
        }
    };
    at.ok_or_else(|| TOO_FAR.into())
}

fn local(at: DateTime) -> Option<Timestamp> {
    jiff::tz::TimeZone::system().to_timestamp(at).ok()
}

fn refusal(text: &str, why: &str, others: &str) -> Failure {
    Failure::new(format!("{text:?} is not a time: {why}.")).hint(format!(
        "Give {others}, a date such as 2030-01-31, or a time such as 2030-01-31T09:00."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("2030-02-30", "'day'"),
            ("90", "no unit"),
            ("19000y", "too far"),
            ("whenever", "neither a span nor a date"),
            ("", "neither a span nor a date"),
        ] {
            for refused in [ahead(text), past(text, false), past(text, true)] {
                let message = refused.unwrap_err().message;
                assert!(message.contains(cause), "{message}");
            }
        }
    }

    #[test]
    fn spans_go_the_way_that_is_asked_and_extremes_do_not_panic() {
        let now = Timestamp::now();
        assert!(ahead("-90m").unwrap() > now && past("3d", false).unwrap() < now);
        assert!(past("2030-01-31", false).unwrap() < past("2030-01-31", true).unwrap());
        for text in ["9999-12-31", "-009999-01-01", "9223372036854775807ns", "P", "-", "é-\0"] {
            let _ = (ahead(text).map(written), past(text, true).map(written));
        }
    }
}
