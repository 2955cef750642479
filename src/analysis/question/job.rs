//! One job on several systems, with what it would cost and how long it would take.

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{MetricId, Reading};
use crate::analysis::jobs::{Answer, Figures, Forecast, Machine, Measured};
use crate::model::workload::Workload;
use crate::units::{BadValue, Estimate, Latency, Money, TokenRate};

/// How near a scaled forecast must come to the run that it was scaled to.
const AGREEMENT: f64 = 0.02;
const HOUR: f64 = 3600.0;
const HOURS_OF_A_YEAR: f64 = 365.25 * 24.0;

/// How one system is paid for.
#[derive(Debug, Clone, Copy)]
pub enum Payment {
    /// For one GPU and hour.
    Hourly(Money),
    /// Its price, spread over so many years of use without a pause.
    Bought { years: f64 },
}

pub struct Candidate {
    /// As the user typed it.
    pub name: String,
    pub analyzer: Analyzer,
    pub payment: Option<Payment>,
}

#[derive(Debug, Clone)]
pub struct Comparison {
    pub workload: Workload,
    pub entries: Vec<Entry>,
    /// × every time, from the measured run.
    pub slowdown: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub system: String,
    pub answer: Answer,
    /// Of an hour of the GPUs that the job was offered.
    pub hourly: Option<Money>,
    /// Of a price that is spread over years. Rents are all in one, which has no name.
    pub currency: Option<String>,
    /// The price leaves something out, or may be misread.
    pub cost_is_unsure: bool,
    /// Of a million tokens.
    pub cost: Option<Estimate<Money>>,
    /// Of all the tokens that were asked about.
    pub duration: Option<Estimate<Latency>>,
    pub total_cost: Option<Estimate<Money>>,
}

/// `measured` is of a run on the first system.
pub fn compare(
    workload: Workload,
    candidates: &[Candidate],
    measured: Option<Measured>,
    tokens: Option<f64>,
) -> Result<Comparison, BadValue> {
    let mut comparison = Comparison {
        workload,
        entries: Vec::new(),
        slowdown: None,
    };
    for candidate in candidates {
        let mut machine = Machine::new(candidate.analyzer.system());
        if let (Some(measured), None) = (measured, comparison.slowdown) {
            comparison.slowdown = Some(calibrate(&mut machine, &comparison.workload, measured)?);
        }
        machine.slowdown = comparison.slowdown.unwrap_or(1.0);
        let answer = machine.answer(&comparison.workload)?;
        comparison
            .entries
            .push(Entry::new(candidate, answer, tokens)?);
    }
    Ok(comparison)
}

/// The slowdown with which the machine gives the measured figure.
fn calibrate(
    machine: &mut Machine,
    workload: &Workload,
    measured: Measured,
) -> Result<f64, BadValue> {
    machine.slowdown = slowdown(&machine.answer(workload)?, measured)?;
    let scaled = machine.answer(workload)?;
    if (slowdown(&scaled, measured)? - 1.0).abs() > AGREEMENT {
        let error = BadValue::new(
            "at the measured speed, --ttft or --tpot would select a different run from the \
             measured one",
        );
        return Err(error.help("give that run's --concurrency and --tp"));
    }
    if let Some(Figures::Train(figures)) = scaled.forecast().map(|it| &it.figures)
        && figures.mfu.expected >= 1.0
    {
        let error = BadValue::new("the measured run would be faster than the GPUs' peak");
        return Err(
            error.help("check its unit, and that the system and the flags are those of the run")
        );
    }
    Ok(machine.slowdown)
}

fn slowdown(answer: &Answer, measured: Measured) -> Result<f64, BadValue> {
    let forecast = answer.forecast().filter(|forecast| forecast.runs());
    let forecast = forecast.ok_or_else(|| {
        BadValue::new("--measured applies to the first system, which has no forecast to scale")
    })?;
    forecast.slowdown_in(measured).ok_or_else(|| {
        BadValue::new("--measured names a figure that this kind of job does not have")
            .help("training has step_time, serving has ttft and tpot, and both have tokens_per_s and tokens_per_s_per_gpu")
    })
}

impl Entry {
    fn new(candidate: &Candidate, answer: Answer, tokens: Option<f64>) -> Result<Self, BadValue> {
        let forecast = answer.forecast().filter(|forecast| forecast.is_viable());
        let hourly = match (forecast, candidate.payment) {
            (Some(forecast), Some(payment)) => Some(hourly(candidate, payment, forecast)?),
            _ => None,
        };
        let time_for = |tokens: f64| forecast.map(|forecast| time_for(forecast.tokens, tokens));
        let cost_of = |tokens: f64| {
            let (time, hourly) = time_for(tokens).zip(hourly)?;
            Some(time.map(|time| Money {
                amount: hourly.amount * time.seconds() / HOUR,
            }))
        };
        let is_bought = matches!(candidate.payment, Some(Payment::Bought { .. }));
        let header = Some(&candidate.analyzer.system().header).filter(|_| is_bought);
        Ok(Self {
            system: candidate.name.clone(),
            currency: header.and_then(|it| it.currency.clone()),
            cost_is_unsure: header.is_some_and(|it| it.price_is_unsure),
            hourly,
            cost: cost_of(1e6),
            duration: tokens.and_then(time_for),
            total_cost: tokens.and_then(cost_of),
            answer: answer.clone(),
        })
    }
}

/// For all the GPUs that the job was offered, since those that it leaves idle are paid for too.
fn hourly(candidate: &Candidate, payment: Payment, forecast: &Forecast) -> Result<Money, BadValue> {
    let gpus = forecast.gpus_offered as usize;
    let years = match payment {
        Payment::Hourly(of_a_gpu) => return Ok(of_a_gpu * gpus),
        Payment::Bought { years } => years,
    };
    let analyzer = &candidate.analyzer;
    let Some(Reading::Price(price)) = analyzer
        .metric(MetricId::Price)
        .map(|metric| metric.reading)
    else {
        let message = format!(
            "--years needs the price of `{}`, which is not known",
            candidate.name
        );
        return Err(
            BadValue::new(message).help("give --prices FILE; `topo bom` names what has none")
        );
    };
    let share = gpus as f64 / analyzer.system().total_gpus() as f64;
    Ok(Money {
        amount: price.amount * share / (years * HOURS_OF_A_YEAR),
    })
}

fn time_for(rate: Estimate<TokenRate>, tokens: f64) -> Estimate<Latency> {
    Estimate {
        expected: rate.expected.time_for(tokens),
        low: rate.high.time_for(tokens),
        high: rate.low.time_for(tokens),
    }
}
