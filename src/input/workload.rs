//! Reads a job from a table whose keys are the flags of `train` or `serve`.

use std::path::Path;
use std::sync::Arc;

use super::fields::{Fields, with_document};
use super::{Error, limits, transformer};
use crate::model::workload::{
    AttentionKernel, FloatPrecision, Job, Precision, Serving, Split, Training, Workload,
};
use crate::model::{Named, Source, Transformer, named_enum};
use crate::units::{BadValue, Latency};

named_enum!(Kind, "kind of workload" { Train = "train", Serve = "serve" });

pub const COMMON_KEYS: [&str; 7] = ["kind", "model", "precision", "gpus", "tp", "pp", "ep"];
pub const TRAIN_KEYS: [&str; 8] = [
    "sequence",
    "batch",
    "attention",
    "cp",
    "micro_batch",
    "interleave",
    "zero",
    "recompute",
];
pub const SERVE_KEYS: [&str; 6] = [
    "input",
    "output",
    "concurrency",
    "kv_precision",
    "ttft",
    "tpot",
];

/// A text that holds one job's keys and nothing else. A model's file is looked for in `folder`.
pub fn parse(source: &Arc<Source>, folder: &Path) -> Result<Workload, Error> {
    with_document(source, |top| read(&top, &[], folder))
}

/// The `[[workload]]` tables of a spec. A model's file is looked for beside it.
pub(super) fn jobs(top: &Fields, source: &Source, errors: &mut Error) -> Vec<Arc<Job>> {
    let folder = Path::new(&source.name).parent().filter(|_| source.is_file);
    let tables = top.tables("workload", errors);
    if let Err(error) = limits::JOBS.check(tables.len()) {
        errors.push(error.at(&top.place));
        return Vec::new();
    }
    let mut jobs = Vec::new();
    for table in tables {
        let job = job(&table, &jobs, folder.unwrap_or(Path::new("")));
        jobs.extend(errors.note(job).map(Arc::new));
    }
    jobs
}

fn job(table: &Fields, earlier: &[Arc<Job>], folder: &Path) -> Result<Job, Error> {
    let id = table.required("id")?.parse(|id| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if !id.starts_with(|c: char| c.is_ascii_alphabetic()) || !id.chars().all(is_plain) {
            let error = BadValue::new(format!("a requirement could not name the workload `{id}`"));
            return Err(error.help("begin with a letter, and use only letters, digits, _ and -"));
        }
        if earlier.iter().any(|job| job.id.eq_ignore_ascii_case(id)) {
            return Err(BadValue::new(format!("two workloads are named `{id}`")));
        }
        Ok(id.to_owned())
    })?;
    let workload = read(table, &["id"], folder)?;
    Ok(Job { id, workload })
}

/// `other_keys` are the caller's own.
fn read(table: &Fields, other_keys: &[&str], folder: &Path) -> Result<Workload, Error> {
    let kind = table.required("kind")?.parse(Kind::from_name)?;
    let own_keys: &[&str] = match kind {
        Kind::Train => &TRAIN_KEYS,
        Kind::Serve => &SERVE_KEYS,
    };
    let mut errors = Error::default();
    table.allow_only(&[other_keys, &COMMON_KEYS, own_keys].concat(), &mut errors);
    errors.or(())?;
    let name = table.required("model")?;
    let model = transformer::load(&name.text, folder).map_err(|mut problem| {
        problem.place.get_or_insert(name.place);
        problem
    })?;
    let keys = Keys(table);
    let workload = match kind {
        Kind::Train => Workload::Train(keys.training(model)?),
        Kind::Serve => Workload::Serve(keys.serving(model)?),
    };
    workload
        .check_split()
        .map_err(|error| error.at(&table.place))?;
    Ok(workload)
}

pub fn parse_count(text: &str) -> Result<u32, BadValue> {
    let most = limits::JOB_SIZE.most;
    let count = text
        .trim()
        .parse()
        .ok()
        .filter(|&count| (1..=most).contains(&(count as usize)));
    count.ok_or_else(|| BadValue::new(format!("`{text}` is not a whole number from 1 to {most}")))
}

pub fn parse_time(text: &str) -> Result<Latency, BadValue> {
    let time = Latency::parse(text).ok().filter(|time| time.ns > 0.0);
    time.ok_or_else(|| {
        BadValue::new(format!("`{text}` is not a time")).help("write it like `50ms` or `2s`")
    })
}

struct Keys<'a>(&'a Fields<'a>);

impl Keys<'_> {
    fn training(&self, model: Transformer) -> Result<Training, Error> {
        Ok(Training {
            model,
            sequence: self.0.required("sequence")?.parse(parse_count)?,
            batch: self.0.required("batch")?.parse(parse_count)?,
            precision: self.choice("precision")?.unwrap_or(FloatPrecision::Bf16),
            attention: self.choice("attention")?.unwrap_or(AttentionKernel::Flash),
            split: self.split()?,
            cp: self.value("cp", parse_count)?,
            micro_batch: self.value("micro_batch", parse_count)?,
            interleave: self.value("interleave", parse_count)?,
            zero: self.choice("zero")?,
            recompute: self.choice("recompute")?,
        })
    }

    fn serving(&self, model: Transformer) -> Result<Serving, Error> {
        Ok(Serving {
            model,
            input: self.0.required("input")?.parse(parse_count)?,
            output: self.0.required("output")?.parse(parse_count)?,
            concurrency: self.value("concurrency", parse_count)?,
            precision: self.choice("precision")?.unwrap_or(Precision::Bf16),
            kv_precision: self.choice("kv_precision")?.unwrap_or(FloatPrecision::Bf16),
            split: self.split()?,
            ttft: self.value("ttft", parse_time)?,
            tpot: self.value("tpot", parse_time)?,
        })
    }

    fn split(&self) -> Result<Split, Error> {
        Ok(Split {
            gpus: self.value("gpus", parse_count)?,
            tp: self.value("tp", parse_count)?,
            pp: self.value("pp", parse_count)?,
            ep: self.value("ep", parse_count)?,
        })
    }

    fn choice<T: Named>(&self, key: &str) -> Result<Option<T>, Error> {
        self.value(key, T::from_name)
    }

    fn value<T>(
        &self,
        key: &str,
        read: impl FnOnce(&str) -> Result<T, BadValue>,
    ) -> Result<Option<T>, Error> {
        match self.0.get(key) {
            Some(item) => Ok(Some(item.word()?.parse(read)?)),
            None => Ok(None),
        }
    }
}
