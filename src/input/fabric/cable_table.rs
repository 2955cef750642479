//! A CSV with a cable in each row, as UFM's NDT files and spreadsheets have it. It is a plan, or the
//! list of what is there.

use std::sync::Arc;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::input::{Problem, limits};
use crate::model::fabric::{PlannedCable, PlannedEnd};
use crate::model::{Place, Source};
use crate::units::BadValue;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// How the titles of the two ends' columns may begin.
const SIDES: [&[&str]; 2] = [
    &["start", "source", "src", "from", "local", "a"],
    &["end", "destination", "dest", "dst", "to", "remote", "b"],
];
const RATE_TITLES: [&str; 2] = ["speed", "rate"];

pub struct Row {
    pub cable: PlannedCable,
    /// As it is written. Empty if it is not.
    pub rate: String,
}

#[derive(PartialEq)]
struct Columns {
    delimiter: u8,
    /// Of each end, the device and the port.
    ends: [[usize; 2]; 2],
    rate: Option<usize>,
}

pub fn is_header(line: &str) -> bool {
    columns(line).is_some()
}

fn columns(line: &str) -> Option<Columns> {
    let has_a_port = line.contains("ort") || line.contains("ORT");
    let mut delimiters = DELIMITERS.into_iter().filter(|_| has_a_port);
    delimiters.find_map(|delimiter| {
        if line.bytes().filter(|&byte| byte == delimiter).count() < 3 {
            return None;
        }
        let header = reader(line, delimiter).into_records().next()?.ok()?;
        Columns::of(&header, delimiter)
    })
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All);
    builder.delimiter(delimiter).from_reader(text.as_bytes())
}

impl Columns {
    fn of(header: &StringRecord, delimiter: u8) -> Option<Self> {
        let titles: Vec<String> = header.iter().map(plain_title).collect();
        let column = |side: &[&str], noun: &str| {
            let is_it = |title: &String| {
                title
                    .strip_suffix(noun)
                    .is_some_and(|it| side.contains(&it))
            };
            titles.iter().position(is_it)
        };
        let [start, end] = SIDES.map(|side| Some([column(side, "device")?, column(side, "port")?]));
        Some(Self {
            delimiter,
            ends: [start?, end?],
            rate: titles
                .iter()
                .position(|it| RATE_TITLES.contains(&it.as_str())),
        })
    }
}

/// `#Fields:StartDevice` and `Start device` are `startdevice`.
fn plain_title(title: &str) -> String {
    let title = title.rsplit(':').next().unwrap_or(title);
    title
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

pub fn rows(source: &Arc<Source>) -> Result<Vec<Row>, Problem> {
    let mut lines = source.text.lines();
    let Some((header, columns)) = lines.find_map(|line| Some((line, columns(line)?))) else {
        let error = BadValue::new(format!("`{}` is not a list of cables", source.name));
        let help = "it needs the columns StartDevice, StartPort, EndDevice and EndPort";
        return Err(error.help(help).at(None));
    };
    let header = Place::of_slice(source, header);
    let start = header.span.end;
    let mut reader = reader(&source.text[start..], columns.delimiter);
    let mut record = StringRecord::new();
    let mut rows = Vec::new();
    loop {
        let from = start + reader.position().byte() as usize;
        let has_more = reader.read_record(&mut record);
        let whole = Place::new(source, from..start + reader.position().byte() as usize);
        let place = Place::of_slice(source, source.text[whole.span].trim());
        if !has_more.map_err(|error| BadValue::new(error.to_string()).at(&place))? {
            break;
        }
        rows.extend(row(&record, &columns, &place).map_err(|error| error.at(&place))?);
        limits::DUMP_CABLES
            .check(rows.len())
            .map_err(|error| error.at(&place))?;
    }
    if rows.is_empty() {
        return Err(BadValue::new("no cable follows this header row").at(&header));
    }
    Ok(rows)
}

/// `None` for a comment, a spare port, or the titles again.
fn row(record: &StringRecord, columns: &Columns, place: &Place) -> Result<Option<Row>, BadValue> {
    let cells = columns.ends.map(|end| end.map(|column| record.get(column)));
    let is_comment = record.get(0).is_some_and(|first| first.starts_with('#'));
    let is_titles = cells[0][0].is_some_and(|cell| plain_title(cell).ends_with("device"))
        && Columns::of(record, columns.delimiter).is_some();
    let is_spare = cells.contains(&[Some(""), Some("")]);
    let is_prose = record.len() == 1 && record[0].contains(' ');
    if is_comment || is_titles || is_spare || is_prose || record.iter().all(str::is_empty) {
        return Ok(None);
    }
    let [Some(one), Some(other)] = cells.map(|[device, port]| end(device?, port?)) else {
        let error = BadValue::new("this row lacks a device or a port");
        return Err(error.help("a cable needs both at each end; is the file cut short?"));
    };
    let rate = columns.rate.and_then(|column| record.get(column));
    Ok(Some(Row {
        cable: PlannedCable {
            ends: [one, other],
            mode: None,
            span: place.span.clone(),
        },
        rate: rate.unwrap_or_default().to_owned(),
    }))
}

/// A switch's port is `Port 21`, and a host's may be its adapter's whole description.
fn end(device: &str, port: &str) -> Option<PlannedEnd> {
    if device.is_empty() || port.is_empty() || device.contains('\n') || port.contains('\n') {
        return None;
    }
    let (port, on_chip) = match in_a_director(port) {
        Some([blade, chip, port]) => (
            format!("Blade {blade}_Port {chip}/{port}"),
            Some((format!("L{blade:02}/U{chip}"), port)),
        ),
        None => (bare_port(device, port), None),
    };
    Some(PlannedEnd {
        device: device.to_owned(),
        port,
        on_chip,
    })
}

fn bare_port(device: &str, port: &str) -> String {
    let is_a_prefix =
        |word: &str| word.eq_ignore_ascii_case(device) || word.eq_ignore_ascii_case("port");
    let port = match port.split_once(' ') {
        Some((first, rest)) if is_a_prefix(first) => rest.trim(),
        _ => port,
    };
    let number = port.parse::<u32>();
    number.map_or(port.to_owned(), |number| number.to_string())
}

/// `Blade 6_Port 2/1` is port 1 of chip 2 on blade 6.
fn in_a_director(port: &str) -> Option<[u32; 3]> {
    let port = port.to_lowercase();
    let (blade, rest) = port.strip_prefix("blade")?.split_once("_port")?;
    let (chip, number) = rest.split_once('/')?;
    let [blade, chip, number] = [blade, chip, number].map(|it| it.trim().parse().ok());
    Some([blade?, chip?, number?])
}
