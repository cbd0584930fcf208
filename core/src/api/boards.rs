//! A whole tensor as a grid of cells: one plane of a matrix, or a run of memory behind a bare pointer.

use crate::scene::views::Board;

/// The cells in a line of a run of memory.
const LINE: i128 = 32;

/// Which cells of a tensor a board shows.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Plane {
    /// The first two modes with these extents, where the others have these coordinates.
    Matrix([i128; 2], Vec<i64>),
    /// So many elements, by their offsets.
    Linear(i128),
}

impl Plane {
    /// The one that holds an element. `extents` are those of the tensor's modes, as far as they are known.
    pub(super) fn around(
        extents: &[Option<i128>],
        coordinate: Option<&[i64]>,
        offset: i64,
        length: Option<i128>,
    ) -> Plane {
        let beyond = |at: i64| (i128::from(at) / LINE + 2) * LINE;
        match coordinate {
            Some([row, column, rest @ ..]) => {
                let extent = |mode: usize, at: i64| {
                    extents.get(mode).copied().flatten().filter(|&it| it > at.into()).unwrap_or(beyond(at))
                };
                Plane::Matrix([extent(0, *row), extent(1, *column)], rest.to_vec())
            }
            _ => Plane::Linear(
                length.filter(|&length| length > offset.into()).unwrap_or(beyond(offset).max(LINE * LINE)),
            ),
        }
    }

    /// The cell of an element, if it lies in this plane.
    pub(super) fn index(&self, coordinate: Option<&[i64]>, offset: Option<i64>) -> Option<i128> {
        match (self, coordinate) {
            (Plane::Matrix([rows, columns], own), Some([row, column, rest @ ..])) => {
                let [row, column] = [*row, *column].map(i128::from);
                (rest == own && row < *rows && column < *columns).then_some(row + column * rows)
            }
            (Plane::Linear(length), _) => {
                offset.map(i128::from).filter(|offset| (0..*length).contains(offset))
            }
            _ => None,
        }
    }

    pub(super) fn coordinate(&self, index: i128) -> Vec<i64> {
        match self {
            Plane::Matrix([rows, _], rest) => {
                [&[(index % rows) as i64, (index / rows) as i64], &rest[..]].concat()
            }
            Plane::Linear(_) => vec![index as i64],
        }
    }

    /// A board with no numbers and no marks.
    pub(super) fn board(&self, name: &str, caption: &str) -> Board {
        let (shape, rest) = match self {
            Plane::Matrix(shape, rest) => (*shape, &rest[..]),
            Plane::Linear(length) => ([(length + LINE - 1) / LINE, LINE.min(*length)], &[][..]),
        };
        let fixed: String = rest.iter().map(|at| format!(",{at}")).collect();
        let caption = if rest.is_empty() { caption.to_owned() } else { format!("(_,_{fixed}) {caption}") };
        let is_linear = matches!(self, Plane::Linear(_));
        Board { name: name.into(), caption, shape, is_linear, numbers: None, marks: Vec::new() }
    }
}

/// `sA(5,17,0)`, or `tile[33]` where there is no coordinate.
pub(super) fn element_in_words(
    name: Option<&str>,
    coordinate: Option<&[i64]>,
    offset: Option<i64>,
) -> String {
    let name = name.unwrap_or("a value");
    match (coordinate, offset) {
        (Some(at), _) => format!("{name}({})", at.iter().map(i64::to_string).collect::<Vec<_>>().join(",")),
        (None, Some(offset)) => format!("{name}[{offset}]"),
        (None, None) => name.into(),
    }
}
