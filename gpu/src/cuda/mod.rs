//! The worker's CUDA back end. Both libraries are loaded at run time, so the program starts without them.

mod card;
mod locate;
mod memory;
mod nvrtc;
mod steps;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use stridewise_core::codegen::{Job, Monitor, Outcome, RunError};

use self::card::{Card, Driver};
use self::nvrtc::Nvrtc;
use crate::cache::Cache;
use crate::protocol::Inventory;

pub(crate) struct Backend {
    driver: Result<Driver, String>,
    card: Result<Card, String>,
    nvrtc: Result<Nvrtc, String>,
    cache: Cache,
}

fn present<T>(part: &Result<T, String>) -> Result<&T, RunError> {
    part.as_ref().map_err(|why| RunError::Unavailable(why.clone()))
}

fn joined<T>(handle: thread::ScopedJoinHandle<T>) -> T {
    handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Backend {
    pub fn new() -> Self {
        let driver = Driver::load();
        let newest = driver.as_ref().ok().map(Driver::major);
        thread::scope(|scope| {
            // The first NVRTC nearly always suits the card, so it loads while the driver starts.
            let first = scope.spawn(move || Nvrtc::find(newest, None));
            let card = driver.clone().and_then(Driver::card);
            let nvrtc = match (joined(first), &card) {
                (Ok(first), Ok(card)) if first.supports(card.architecture) => Ok(first),
                (_, Ok(card)) => Nvrtc::find(newest, Some(card.architecture)),
                (first, Err(_)) => first,
            };
            Backend { driver, card, nvrtc, cache: Cache::user() }
        })
    }

    pub fn inventory(&self) -> Inventory {
        let mut details = self.card.as_ref().map(Card::details).unwrap_or_default();
        details.extend(self.cache.folder.iter().map(|folder| ("cache".into(), folder.display().to_string())));
        Inventory {
            driver: self.driver.as_ref().map(Driver::to_string).map_err(String::clone),
            card: self.card.as_ref().map(|card| card.name.clone()).map_err(String::clone),
            nvrtc: self.nvrtc.as_ref().map(Nvrtc::to_string).map_err(String::clone),
            details,
        }
    }

    /// A cubin for each source, from the cache or compiled on all cores. PTX would not do: a driver
    /// refuses PTX from a newer NVRTC.
    pub fn compile(
        &self,
        sources: &[String],
        architecture: u32,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<u8>>, RunError> {
        let other;
        let nvrtc = match &self.nvrtc {
            Ok(nvrtc) if nvrtc.supports(architecture) => nvrtc,
            _ => {
                other = Nvrtc::find(self.driver.as_ref().ok().map(Driver::major), Some(architecture));
                present(&other)?
            }
        };
        let cubin = |source: &str| {
            let key = format!("{:?} sm_{architecture}\n{source}", nvrtc.version);
            let compile = || nvrtc.compile(source, architecture).inspect(|cubin| self.cache.put(&key, cubin));
            self.cache.get(&key).map_or_else(compile, Ok)
        };
        let next = AtomicUsize::new(0);
        let work = || {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let compiled = claimed.map_while(|index| {
                let source = sources.get(index)?;
                monitor.progress("compiling", index as f64 / sources.len() as f64);
                Some((index, cubin(source)))
            });
            compiled.collect::<Vec<_>>()
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut cubins: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..cores.min(sources.len())).map(|_| scope.spawn(work)).collect();
            threads.into_iter().flat_map(joined).collect()
        });
        cubins.sort_by_key(|(index, _)| *index);
        cubins.into_iter().map(|(_, cubin)| cubin).collect()
    }

    pub fn execute(&self, job: &Job, monitor: &dyn Monitor) -> Result<Outcome, RunError> {
        let card = present(&self.card)?;
        let (context, cubins) = thread::scope(|scope| {
            // Each takes a tenth of a second the first time.
            let cubins = scope.spawn(|| self.compile(&job.sources, card.architecture, monitor));
            (card.context(), joined(cubins))
        });
        steps::run(&context?, job, &cubins?, monitor)
    }
}
