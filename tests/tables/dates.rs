use fitbook::internals::table::{Column, DateOrder, seconds_since};

use crate::{assert_says, data};

fn hours(texts: &[&str], origin: Option<&str>, order: Option<DateOrder>) -> Result<Vec<f64>, String> {
    let origin = origin.map(|origin| Column::of_text("", [origin]));
    let seconds =
        seconds_since(&Column::of_text("when", texts), origin.as_ref(), order).map_err(|error| error.brief())?;
    Ok(seconds.into_iter().map(|seconds| seconds / 3600.0).collect())
}

#[test]
fn a_date_means_the_same_however_it_is_written() {
    let forms = [
        ["2024-02-28", "2024-03-01 14:30"],
        ["2024/02/28", "2024-03-01T14:30:00.000"],
        ["28/02/2024", "01/03/2024 14:30"],
        ["2/28/24", "3/1/24 2:30 PM"],
        ["28.02.2024", "1.3.2024 14:30:00"],
        ["28-Feb-24", "1 March 2024, 14:30"],
        ["Wed, Feb 28th, 2024", "Mar 1, 2024 2:30pm"],
        ["45350", "45352.604166666664"],
        ["20240228", "2024-03-01 14:30"],
    ];
    for form in forms {
        assert_eq!(hours(&form, Some("2024-02-27"), None), Ok(vec![24.0, 86.5]), "{form:?}");
    }
}

#[test]
fn an_unclear_order_of_day_and_month_is_an_error() {
    let dates = ["01/01/2024", "01/02/2024"];
    assert_says(
        &hours(&dates, Some("2024-01-01"), None).unwrap_err(),
        &["`01/02/2024`", "either way round", "day-first"],
    );
    assert_eq!(hours(&dates, Some("2024-01-01"), Some(DateOrder::MonthFirst)), Ok(vec![0.0, 24.0]));
    assert_says(
        &hours(&["13/01/2024", "01/13/2024"], Some("2024-01-01"), None).unwrap_err(),
        &["`01/13/2024`", "other way"],
    );
    assert_says(&hours(&["2023-02-29"], Some("2023-01-01"), None).unwrap_err(), &["not a date"]);
}

#[test]
fn clock_times_are_lengths_or_count_from_a_clock_time() {
    assert_eq!(hours(&["0:30:00", "26:15", "-1:00:00"], None, None), Ok(vec![0.5, 26.25, -1.0]));
    assert_eq!(hours(&["1 days 02:30:00", "-1 days +23:00:00", "22:30.0"], None, None), Ok(vec![26.5, -1.0, 0.375]));
    assert_eq!(hours(&["12:30 AM", "12:30 PM"], Some("8:00"), None), Ok(vec![-7.5, 4.5]));
    assert_says(&hours(&["2024-01-01"], None, None).unwrap_err(), &["needs a date"]);
}

#[test]
fn time_zones_count() {
    let spring = ["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"];
    assert_eq!(hours(&spring, Some("2024-03-31 00:00Z"), None), Ok(vec![0.0, 1.0]));
    assert_says(&hours(&spring, Some("2024-03-31"), None).unwrap_err(), &["time zones"]);
}

#[test]
fn a_data_cell_counts_and_filters_by_dates() {
    let text = "dosed,seen\n01/02/2024,02/02/2024\n01/02/2024,\n01/02/2024,05/02/2024\n";
    let keys = "derive = { t = 'days(seen, dosed)' }\nwhere = 'seen < \"2024-02-04\"'\n";
    assert_says(data(text, keys).error("d"), &["either way round", "line 4"]);
    assert_eq!(data(text, &format!("{keys}dates = 'day-first'")).ok().numbers("d.table.t"), [1.0]);
}

#[test]
fn other_cells_show_whether_a_time_has_hours() {
    assert_eq!(hours(&["0:00", "30:00", "1:00:00"], None, None), Ok(vec![0.0, 0.5, 1.0]));
    assert_eq!(hours(&["22:30.0", "45:00"], None, None), Ok(vec![0.375, 0.75]));
    assert_eq!(hours(&["0:30", "1:00:00", "1:30"], None, None), Ok(vec![0.5, 1.0, 1.5]));
    assert_says(&hours(&["0:30", "1:00:00"], None, None).unwrap_err(), &["`0:30`", "clock ="]);
}

#[test]
fn the_header_or_a_key_says_whether_a_time_has_hours() {
    let minutes = |header: &str, keys: &str| {
        let text = format!("{header}\n0:30,1\n75:00,2\n");
        let ran = data(&text, &format!("derive = {{ m = 'minutes(t)', since = 'minutes(t, \"0:30\")' }}\n{keys}")).ok();
        assert_eq!(ran.numbers("d.table.since")[0], 0.0);
        (ran.numbers("d.table.m"), ran.warnings("d"))
    };
    let renamed = "rename = { 'Elapsed m:ss' = 't' }";
    for (header, keys) in
        [("Time [mm:ss],y", ""), ("t,y\nmin:sec,mV", ""), ("Elapsed m:ss,y", renamed), ("t,y", "clock = 'mm:ss'")]
    {
        assert_eq!(minutes(header, keys), (vec![0.5, 75.0], String::new()), "{header}");
    }
    assert_eq!(minutes("Time (hh:mm),y", ""), (vec![30.0, 4500.0], String::new()));
    assert_says(&minutes("t,y", "").1, &["`0:30`", "hours and minutes", "clock ="]);
}

#[test]
fn a_year_of_two_digits_may_come_first() {
    let days = ["24-03-04", "24-03-05"];
    assert_says(&hours(&days, Some("2024-03-04"), None).unwrap_err(), &["ambiguous", "year"]);
    assert_eq!(hours(&days, Some("2024-03-04"), Some(DateOrder::YearFirst)).unwrap(), [0.0, 24.0]);
    assert!(hours(&["24-01-15", "24-04-15", "24-07-16", "24-10-14"], Some("2024-01-15"), None).is_err());
    assert_eq!(hours(&["15.01.23", "15.07.23", "15.01.24"], Some("2023-01-15"), None).unwrap()[2], 365.0 * 24.0);
    assert_eq!(hours(&["01/02/2024", "01/03/2024"], Some("31/01/2024"), None).unwrap(), [24.0, 720.0]);
    assert!(hours(&["01/02/2024"], Some("2024-01-01"), Some(DateOrder::YearFirst)).is_err());
    assert_eq!(hours(&["24-03-04", "25-03-04"], Some("2004-03-24"), None).unwrap(), [0.0, 24.0]);
}

#[test]
fn minutes_that_a_spreadsheet_took_for_hours_get_a_warning() {
    let warnings =
        |times: &str| data(&format!("Time (mm:ss),y\n{times}"), "derive = { t = 'minutes(Time)' }").warnings("d");
    assert_says(&warnings("0:30:00,1\n1:30:00,2\n"), &["`1:30:00`", "divide"]);
    assert_eq!(warnings("0:00:30,1\n1:30:00,2\n"), "");
}
