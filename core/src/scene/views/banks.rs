//! One warp's shared-memory instruction: what each bank is asked for, phase by phase.

use std::sync::Arc;

use super::count;
use crate::hardware::banks::{BANKS, Phase, Request, WORD_BYTES, WarpAccess};
use crate::scene::figure::{Cell, Figure, Fold, Key, Labels, Pane, Probe, Spot};
use crate::scene::picture::{Body, Controls, Picture};
use crate::scene::theme::Paint;

const WRITTEN: usize = 0;
const QUEUES: usize = 1;
const FIXED: usize = 2;
const COLUMNS: i128 = BANKS as i128;
const SERVED: Paint = Paint::Amount(0.5);

/// What one bank is asked for in one phase; a grid's index is `phase * 32 + bank`.
fn requests(phases: &[Phase], index: i128) -> &[Request] {
    let bank = phases.get(index as usize / BANKS).and_then(|phase| phase.banks.get(index as usize % BANKS));
    bank.map_or(&[], Vec::as_slice)
}

fn rows_of_banks(rows: usize) -> Fold {
    let mut fold = Fold::wrapped(rows.max(1) as i128 * COLUMNS, COLUMNS);
    fold.axes[1].label_scale = 1;
    fold
}

fn load_pane(row: usize, name: &str, caption: String, phases: &Arc<Vec<Phase>>) -> Pane {
    let drawn = phases.clone();
    let cell = move |index| match requests(&drawn, index).len() {
        0 => Cell::EMPTY,
        1 => Cell::number(SERVED, 1),
        words => Cell::number(Paint::Wrong, words as i128),
    };
    Pane {
        slot: [0, row],
        tracks: [0, row + 1],
        ..Pane::new(0, name, caption, rows_of_banks(phases.len()), cell)
    }
}

fn lanes(request: &Request) -> String {
    request.lanes.iter().map(usize::to_string).collect::<Vec<_>>().join("+")
}

/// `fixed` is the same instruction after a remedy, with the remedy's name.
pub(crate) fn banks(
    access: &WarpAccess,
    fixed: Option<(&str, &WarpAccess)>,
    controls: &mut Controls,
) -> Picture {
    let (phases, after) =
        (Arc::new(access.phases()), Arc::new(fixed.map(|(_, access)| access.phases()).unwrap_or_default()));
    let worst = phases.iter().position(|phase| phase.wavefronts == access.degree()).unwrap_or(0);
    let shown = controls.number("phase", phases.len().max(1) as i128, worst as i128);
    let depth = phases.get(shown as usize).map_or(1, |phase| phase.wavefronts as usize);
    // In the grid of queues an index is `wavefront * 32 + bank`.
    let bank_of = move |index: i128| shown * COLUMNS + index % COLUMNS;

    let drawn = phases.clone();
    let queued = move |index: i128| match requests(&drawn, bank_of(index)).get(index as usize / BANKS) {
        Some(request) => {
            let lane = request.lanes.first().map_or(0, |&lane| lane as i128);
            Cell {
                shared: request.lanes.len() > 1,
                ..Cell::number(if index < COLUMNS { SERVED } else { Paint::Wrong }, lane)
            }
        }
        None => Cell::EMPTY,
    };
    let queues = Pane::new(
        0,
        format!("Phase {shown}"),
        "the lane that each bank serves, wavefronts down",
        rows_of_banks(depth),
        queued,
    );
    let last = if fixed.is_some() { 2 } else { 1 };
    let mut panes = vec![
        load_pane(0, "As written", "the words asked of each bank, phases down".into(), &phases),
        Pane { slot: [0, last], tracks: [0, last + 1], ..queues },
    ];
    panes.extend(fixed.map(|(remedy, _)| load_pane(1, "Fixed", remedy.into(), &after)));

    let probed = phases.clone();
    let probe = move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        let place = if pane == QUEUES { bank_of(index) } else { index };
        let (phase, bank) = (place / COLUMNS, place % COLUMNS);
        let asked = requests(if pane == FIXED { &after } else { &probed }, place);
        let mut lines =
            vec![format!("phase {phase}, bank {bank}: {}", count(asked.len() as i128, "different word"))];
        let mut lit = vec![spot];
        if pane == QUEUES {
            lit.push(Spot::Cell(WRITTEN, place));
            let request = asked.get(index as usize / BANKS);
            lines.extend(
                request
                    .map(|request| format!("lane {} at byte {}", lanes(request), request.word * WORD_BYTES)),
            );
        } else if !asked.is_empty() {
            lines.push(format!("lanes {}", asked.iter().map(lanes).collect::<Vec<_>>().join(", ")));
            lit.extend((pane == WRITTEN && phase == shown).then_some(Spot::Cell(QUEUES, bank)));
        }
        Some(Probe::new(lit, lines))
    };
    let mut figure = Figure::new(panes, 2, probe);
    (figure.aligned, figure.labels) = (true, Labels::Inline);
    figure.legend = vec![
        Key::swatch(SERVED, "served at once"),
        Key::swatch(Paint::Wrong, "conflict"),
        Key::swatch(Paint::Empty, "idle bank"),
        Key::Shared("broadcast"),
    ];

    let (taken, ideal) = (count(access.wavefronts().into(), "wavefront"), access.ideal_wavefronts());
    let summary = match access.degree() {
        0 | 1 => format!("This {} is free of conflicts: it takes {taken}.", access.instruction),
        degree => format!(
            "This {} has a {degree}-way conflict: it takes {taken} where {ideal} would do.",
            access.instruction
        ),
    };
    let mut properties = vec![
        ("instruction", access.instruction.to_string()),
        ("phases", phases.len().to_string()),
        ("conflict degree", access.degree().to_string()),
        ("wavefronts", access.wavefronts().to_string()),
    ];
    properties.extend(fixed.map(|(_, access)| ("wavefronts once fixed", access.wavefronts().to_string())));
    let first_fault =
        access.collision().map(|collision| Spot::Cell(WRITTEN, (worst * BANKS + collision.bank) as i128));
    Picture { properties, first_fault, ..Picture::new(summary, Body::Figure(figure)) }
}
