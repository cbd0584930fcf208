//! The GPU that code finds when it asks for one, if the user names none.
//!
//! A program is run for one compute capability. That is a constant like any other, but it stays a formula, so that
//! a comparison shows for which other GPUs it would come out the same:
//!
//! ```python
//! major, minor = torch.cuda.get_device_capability()   # run for sm_90
//! tile = 128 if major >= 9 else 64                    # the same from sm_90 upwards
//! ```
//!
//! The program is then run again for a GPU that is not among those, here sm_80, until none is left.

use std::sync::Mutex;

use super::{Machine, Unknown, Value};
use crate::hardware::limits;
use crate::num::{Assignment, Input, Int, IntType};
use crate::project::lock;

/// The GPUs that stand for their families, in the order in which they are tried.
const USUAL: [u32; 6] = [90, 100, 80, 120, 89, 75];

/// Some compute capabilities, a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Targets(u128);

impl Targets {
    pub(crate) fn all() -> Targets {
        Targets::such_that(|_| true)
    }

    pub(crate) fn such_that(test: impl Fn(u32) -> bool) -> Targets {
        Targets(
            limits::capabilities()
                .filter(|&capability| test(capability))
                .map(|capability| 1 << capability)
                .sum(),
        )
    }

    pub(crate) fn contains(self, capability: u32) -> bool {
        self.0.checked_shr(capability).is_some_and(|bits| bits & 1 == 1)
    }

    pub(crate) fn intersection(self, other: Targets) -> Targets {
        Targets(self.0 & other.0)
    }

    pub(crate) fn without(self, other: Targets) -> Targets {
        Targets(self.0 & !other.0)
    }

    /// Which of the generations that take different kernels a GPU belongs to.
    pub(crate) fn family(capability: u32) -> usize {
        [90, 100, 120].partition_point(|&first| first <= capability)
    }

    /// The one to run a program for.
    pub(crate) fn most_usual(self) -> Option<u32> {
        USUAL.into_iter().chain(limits::capabilities()).find(|&capability| self.contains(capability))
    }
}

/// The GPU of one run of a program.
pub(crate) struct Device {
    /// Such as 90.
    pub(crate) capability: u32,
    /// Such as `sm_90`.
    pub(crate) name: String,
    pub(super) is_first: bool,
    input: Input,
    /// The GPUs for which the imported modules, as far as they have been read, are the same.
    imports_hold_for: Mutex<Targets>,
}

impl Device {
    pub(crate) fn new(capability: u32, is_first: bool) -> Device {
        let input = Input::named("compute capability", IntType::Unbounded)
            .limited_to(0, 127)
            .fixed_at(capability.into())
            .build();
        Device {
            capability,
            name: format!("sm_{capability}"),
            is_first,
            input,
            imports_hold_for: Mutex::new(Targets::all()),
        }
    }

    pub(crate) fn imports_hold_for(&self) -> Targets {
        *lock(&self.imports_hold_for)
    }
}

impl Machine<'_> {
    /// The compute capability of the GPU, such as 90. From here on the job is one for that GPU.
    pub(crate) fn device_capability(&mut self) -> Int {
        match self.program.architecture.and_then(limits::capability) {
            Some(named) => named.into(),
            None => {
                self.has_asked_device = true;
                self.program.device.input.clone().into()
            }
        }
    }

    /// The same for the target of compiled code, which its file may imply. If nothing has chosen one, it is unknown
    /// in the first run. The other runs then show values for each, but the code may never be compiled for that one.
    pub(crate) fn target_capability(&mut self) -> Result<Int, Unknown> {
        if self.has_asked_device {
            return Ok(self.device_capability());
        } else if let Some(capability) = self.architecture().and_then(limits::capability) {
            return Ok(capability.into());
        }
        self.note_first_run_read();
        if self.program.device.is_first {
            self.holds_only_for(Targets(0));
            return Err(Unknown::because("no `architecture` is set"));
        }
        self.is_speculative = true;
        Ok(self.device_capability())
    }

    fn holds_only_for(&mut self, alike: Targets) {
        self.note_device_read(alike);
        if self.importing.is_some() {
            let mut earlier = lock(&self.program.device.imports_hold_for);
            *earlier = earlier.intersection(alike);
        }
    }

    pub(crate) fn has_asked_device(&self) -> bool {
        self.has_asked_device
    }

    fn depends_on_device(&self, int: &Int) -> bool {
        int.is_static() && int.op().is_some() && int.depends_on(|input| *input == self.program.device.input)
    }

    /// What `outcome` makes of the constant `int`. If that depends on the GPU, the job now holds only for those
    /// with the same outcome.
    pub(crate) fn by_device<T: PartialEq>(&mut self, int: &Int, outcome: impl Fn(i128) -> T) -> Option<T> {
        let (own, device) = (outcome(int.known()?), &self.program.device);
        if self.depends_on_device(int) {
            let alike = Targets::such_that(|capability| {
                let value = int.evaluate(&Assignment::default().with(&device.input, capability.into()));
                value.is_some_and(|value| outcome(value) == own)
            });
            self.holds_only_for(alike);
        }
        Some(own)
    }

    /// `value`, or the plain truth value if it is a condition on the GPU.
    pub(super) fn decided_by_device(&mut self, value: Value) -> Value {
        match &value {
            Value::Int(int) if int.ty() == IntType::Bool && self.depends_on_device(int) => {
                self.by_device(int, |holds| holds != 0).map_or(value, Value::from)
            }
            _ => value,
        }
    }

    /// Notes that `int` goes where it is not followed, as into a string. Each family of GPUs may then differ.
    pub(crate) fn tell_families_apart(&mut self, int: &Int) {
        if self.depends_on_device(int) {
            let capability = Int::from(self.program.device.input.clone());
            self.by_device(&capability, |capability| Targets::family(capability as u32));
        }
    }
}
