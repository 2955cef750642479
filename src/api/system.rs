//! Loading a system, and making edited copies of it.

use std::sync::Arc;

use super::{Input, ReadOptions};
use crate::analysis::rules;
use crate::input::prices::PriceList;
use crate::input::{Action, Edit, Error, Loader, Plan, limits, source};
use crate::model::{self, Source};
use crate::units::BadValue;

/// A machine or a cluster that has passed validation.
#[derive(Debug, Clone)]
pub struct System {
    pub(super) plan: Plan,
    pub(super) model: Arc<model::System>,
    /// As the caller named it.
    pub(super) name: String,
    warnings: Vec<String>,
    /// Kept where it rests on a capture, which a log may add to.
    recipe: Option<Recipe>,
}

/// All that it takes to make a system again.
#[derive(Debug, Clone)]
struct Recipe {
    source: Arc<Source>,
    companions: Vec<Arc<Source>>,
    options: ReadOptions,
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
enum Step {
    Edit(Action, String),
    Nodes(usize),
    Prices(PriceList),
}

impl Step {
    fn apply(&self, plan: &mut Plan, warnings: &mut Vec<String>) -> Result<(), Error> {
        match self {
            Self::Edit(action, text) => plan.edit(&Edit::flag(*action, text))?,
            Self::Nodes(count) => *plan = plan.replicated(*count)?,
            Self::Prices(list) => warnings.extend(list.apply_and_warn(plan)?),
        }
        Ok(())
    }
}

impl System {
    pub(super) fn of(name: &str, plan: Plan) -> Result<Self, Error> {
        let model = plan.build()?;
        rules::waive(&mut Vec::new(), &model.header.waivers)?;
        Ok(Self {
            model: Arc::new(model),
            plan,
            name: name.to_owned(),
            warnings: Vec::new(),
            recipe: None,
        })
    }

    fn as_read(
        name: &str,
        plan: Plan,
        loader: Loader,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let source = loader.outermost.filter(|_| loader.has_imported);
        Ok(Self {
            warnings: loader.conflicts,
            recipe: source.map(|source| Recipe {
                source,
                companions: loader.companions,
                options: options.clone(),
                steps: Vec::new(),
            }),
            ..Self::of(name, plan)?
        })
    }

    /// Loads a topology file, a capture or a built-in system by its name.
    ///
    /// # Errors
    /// If there is no such file or built-in, or it is not valid.
    pub fn load(name: &str) -> Result<Self, Error> {
        let mut loader = Loader::default();
        let plan = loader.system(name)?;
        Self::as_read(name, plan, loader, &ReadOptions::default())
    }

    /// Reads the text of a topology file or a capture.
    ///
    /// # Errors
    /// If it is not valid.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut loader = Loader::default();
        let plan = loader.read(&source::from_text("system", text))?;
        Self::as_read("system", plan, loader, &ReadOptions::default())
    }

    /// Reads a topology file, a fabric dump, or captures of one machine, which merge as by `--with`.
    ///
    /// ```
    /// let dump = topo::Input::file("tests/fabrics/ibnetdiscover.txt");
    /// let options = topo::ReadOptions::default().hosts("hgx-a100");
    /// let cluster = topo::System::read(&[dump], &options)?;
    /// assert_eq!(cluster.analyze().value("total_gpu_count")?, Some(32.0));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an input is not valid, or there are several that are not captures of one machine.
    pub fn read(inputs: &[Input], options: &ReadOptions) -> Result<Self, Error> {
        let mut sources = Input::of_a_system(inputs)?;
        let first = sources.remove(0);
        let mut loader = Loader::default();
        options.set_up(&mut loader, sources)?;
        let plan = loader.read(&first)?;
        if !loader.has_imported && !loader.companions.is_empty() {
            let message = format!(
                "`{}` is not a capture, so nothing merges into it",
                first.name
            );
            return Err(BadValue::new(message).into());
        }
        Self::as_read(&first.name, plan, loader, options)
    }

    /// For people: where captures disagree, what was left out of a dump, and prices that fit nothing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// For the questions that a fabric dump answers only with its hosts.
    pub(super) fn with_insides(&self) -> Result<&Self, Error> {
        self.plan.check_has_insides()?;
        Ok(self)
    }

    /// Its plan, read again if this loader knows more than a capture showed.
    pub(super) fn plan_by(&self, loader: &mut Loader) -> Result<Plan, Error> {
        let Some(recipe) = self.recipe.as_ref().filter(|_| loader.likely_gpu.is_some()) else {
            return Ok(self.plan.clone());
        };
        recipe.options.set_up(loader, recipe.companions.clone())?;
        let mut plan = loader.read(&recipe.source)?;
        for step in &recipe.steps {
            step.apply(&mut plan, &mut Vec::new())?;
        }
        Ok(plan)
    }

    fn after(&self, step: Step) -> Result<Self, Error> {
        let (mut plan, mut warnings) = (self.plan.clone(), self.warnings.clone());
        step.apply(&mut plan, &mut warnings)?;
        let mut recipe = self.recipe.clone();
        if let Some(recipe) = &mut recipe {
            recipe.steps.push(step);
        }
        Ok(Self {
            warnings,
            recipe,
            ..Self::of(&self.name, plan)?
        })
    }

    fn edited(&self, action: Action, text: &str) -> Result<Self, Error> {
        self.after(Step::Edit(action, text.to_owned()))
    }

    /// A copy with one key changed, as by `--set`: `nic*.speed=400Gbps`.
    ///
    /// # Errors
    /// If the selector matches nothing, or the result is not valid.
    pub fn set(&self, assignment: &str) -> Result<Self, Error> {
        self.edited(Action::Set, assignment)
    }

    /// A copy without some devices or links, as by `--remove`.
    ///
    /// # Errors
    /// If the selector matches nothing, or nothing is left.
    pub fn remove(&self, selector: &str) -> Result<Self, Error> {
        self.edited(Action::Remove, selector)
    }

    /// A copy in which some devices or links are broken, as by `--fail`.
    ///
    /// # Errors
    /// If the selector matches nothing.
    pub fn fail(&self, selector: &str) -> Result<Self, Error> {
        self.edited(Action::Fail, selector)
    }

    /// A cluster of `count` copies, as by `--nodes`.
    ///
    /// # Errors
    /// If `count` is zero or past the size limit.
    pub fn nodes(&self, count: usize) -> Result<Self, Error> {
        if count == 1 {
            Ok(self.clone())
        } else {
            self.after(Step::Nodes(count))
        }
    }

    /// A copy with the prices of a `[price]` table, as by `--prices`.
    ///
    /// # Errors
    /// If the list is not valid, or is in another currency than the system.
    pub fn prices(&self, list: &Input) -> Result<Self, Error> {
        let list = PriceList::read(&list.source(limits::FILE_BYTES)?)?;
        self.after(Step::Prices(list))
    }
}
