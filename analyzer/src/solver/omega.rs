//! Pugh's Omega test: whether linear equalities and inequalities have a solution in integers.
//!
//! Equalities are solved by Euclid's algorithm on their columns. Then variables are eliminated one by one, as by
//! Fourier and Motzkin. That is exact for integers if one side's factors are all 1. Otherwise the answer lies between
//! those of two projections, the real shadow and the dark one, and what is left is a finite number of equalities.

use super::gcd;

/// The work that a row costs, beyond a unit for each of its numbers.
const ROW: usize = 40;
/// Trying this many values of a row is quicker than an elimination that is inexact, or that adds as many rows.
const FEW: i128 = 16;
/// Numbers are kept below this, so that negating or adding two cannot overflow.
const LARGEST: u128 = 1 << 120;

/// A constant, and then the factor of each variable.
type Row = Vec<i128>;

#[derive(Clone)]
pub struct System {
    width: usize,
    /// Rows that are zero, and rows that are not negative.
    equalities: Vec<Row>,
    inequalities: Vec<Row>,
}

/// A row that is one of `0..count` in each solution that is still sought.
type Cases = (Row, i128);

impl System {
    pub fn new(variables: usize) -> Self {
        Self { width: variables + 1, equalities: Vec::new(), inequalities: Vec::new() }
    }

    pub fn add_equality(&mut self, numbers: &[i128]) {
        self.equalities.push(self.row(numbers));
    }

    pub fn add_inequality(&mut self, numbers: &[i128]) {
        self.inequalities.push(self.row(numbers));
    }

    fn row(&self, numbers: &[i128]) -> Row {
        numbers.iter().copied().chain(std::iter::repeat(0)).take(self.width).collect()
    }

    pub fn solve(mut self, work: &mut u64) -> Option<bool> {
        loop {
            self.charge(self.equalities.len() + self.inequalities.len(), work)?;
            if let Some(equality) = self.equalities.pop() {
                if !self.substitute(equality)? {
                    return Some(false);
                }
                continue;
            }
            if !self.tighten() {
                return Some(false);
            }
            let band = self.narrowest_band();
            match band {
                Some((_, ..=0)) => return Some(false),
                Some((row, 1)) => {
                    self.equalities.push(row);
                    continue;
                }
                _ => {}
            }
            let Some((is_inexact, size, variable)) = (1..self.width).filter_map(|it| self.price(it)).min() else {
                return Some(true);
            };
            if let Some(band) = band.as_ref().filter(|band| band.1 <= FEW && (is_inexact || size > FEW)) {
                return self.try_cases(vec![band.clone()], work);
            }
            let real = self.shadow(variable, false, work)?;
            if !is_inexact {
                self = real;
                continue;
            }
            if !real.solve(work)? {
                return Some(false);
            }
            if self.shadow(variable, true, work)?.solve(work)? {
                return Some(true);
            }
            let ways = [self.splinters(variable, 1)?, self.splinters(variable, -1)?].into_iter();
            let size = |cases: &Vec<Cases>| cases.iter().fold(0i128, |sum, it| sum.saturating_add(it.1));
            return self.try_cases(ways.chain(band.map(|it| vec![it])).min_by_key(size)?, work);
        }
    }

    fn charge(&self, rows: usize, work: &mut u64) -> Option<()> {
        let left = work.checked_sub(((rows + 1) * (self.width + ROW)) as u64);
        *work = left.unwrap_or(0);
        left.map(drop)
    }

    /// Removes a variable by means of an equality. False if that has no solution.
    fn substitute(&mut self, mut equality: Row) -> Option<bool> {
        let common = divisor(&equality);
        if common == 0 || equality[0] % common != 0 {
            return Some(equality[0] == 0);
        }
        equality.iter_mut().for_each(|number| *number /= common);
        loop {
            let pivot = (1..self.width).filter(|&it| equality[it] != 0).min_by_key(|&it| equality[it].abs())?;
            let least = equality[pivot];
            if least.abs() == 1 {
                for row in self.equalities.iter_mut().chain(&mut self.inequalities).filter(|row| row[pivot] != 0) {
                    *row = combine(row, 1, &equality, -row[pivot] * least)?;
                }
                return Some(true);
            }
            // A change of variables that keeps integers integers, and leaves only remainders in the equality.
            for column in (1..self.width).filter(|&it| it != pivot) {
                let quotient = (2 * equality[column] + least.abs()).div_euclid(2 * least.abs()) * least.signum();
                let rows = self.equalities.iter_mut().chain(&mut self.inequalities).chain([&mut equality]);
                for row in rows.filter(|_| quotient != 0) {
                    row[column] = modest(row[column].checked_sub(quotient.checked_mul(row[pivot])?)?)?;
                }
            }
        }
    }

    /// Rounds each inequality to its nearest integers, sorts them, and keeps the strictest of those that are parallel.
    /// False if one has no solution.
    fn tighten(&mut self) -> bool {
        let mut holds = true;
        self.inequalities.retain_mut(|row| {
            let common = divisor(row);
            if common > 1 {
                row.iter_mut().for_each(|number| *number = number.div_euclid(common));
            }
            holds &= common != 0 || row[0] >= 0;
            common != 0
        });
        self.inequalities.sort_unstable_by(|a, b| a[1..].cmp(&b[1..]).then(a[0].cmp(&b[0])));
        self.inequalities.dedup_by(|later, first| later[1..] == first[1..]);
        holds
    }

    /// Of the rows that another bounds from above, the one with the fewest values.
    fn narrowest_band(&self) -> Option<Cases> {
        let rows = &self.inequalities;
        let opposite = |row: &Row| rows.binary_search_by(|it| it[1..].iter().copied().cmp(row[1..].iter().map(|x| -x)));
        let bands = rows.iter().filter_map(|row| Some((row, row[0] + rows[opposite(row).ok()?][0] + 1)));
        bands.min_by_key(|it| it.1).map(|(row, count)| (row.clone(), count))
    }

    /// The bounds on a variable from below (1) or from above (-1).
    fn bounds(&self, variable: usize, side: i128) -> impl Iterator<Item = &Row> + Clone {
        self.inequalities.iter().filter(move |row| row[variable].signum() == side)
    }

    /// Orders the variables that are left by how hard they are to eliminate: inexactly or not, and then by how much.
    fn price(&self, variable: usize) -> Option<(bool, i128, usize)> {
        let [(below, low), (above, high)] = [1, -1].map(|side| {
            self.bounds(variable, side).fold((0, 0), |(count, most), row| (count + 1, row[variable].abs().max(most)))
        });
        let is_inexact = low.min(high) > 1;
        let size = if is_inexact { low.min(high) } else { below * above - below - above };
        (below + above > 0).then_some((is_inexact, size, variable))
    }

    /// Where there is room for the variable between its bounds: any room, or if `dark`, enough for an integer.
    fn shadow(&self, variable: usize, dark: bool, work: &mut u64) -> Option<System> {
        let (below, above) = (self.bounds(variable, 1), self.bounds(variable, -1));
        self.charge(below.clone().count() * above.clone().count(), work)?;
        let mut inequalities: Vec<_> = self.bounds(variable, 0).cloned().collect();
        for (low, high) in below.flat_map(|low| above.clone().map(move |high| (low, high))) {
            let (a, b) = (-high[variable], low[variable]);
            let mut row = combine(low, a, high, b)?;
            if dark {
                row[0] = modest(row[0].checked_sub((a - 1).checked_mul(b - 1)?)?)?;
            }
            inequalities.push(row);
        }
        Some(System { width: self.width, equalities: Vec::new(), inequalities })
    }

    /// A solution outside the dark shadow lies close to one of the bounds on each side.
    fn splinters(&self, variable: usize, side: i128) -> Option<Vec<Cases>> {
        let most = self.bounds(variable, -side).map(|row| row[variable].abs()).max()?;
        let near = |row: &Row| {
            let factor = row[variable].abs();
            Some((row.clone(), (most.checked_mul(factor)? - most - factor).div_euclid(most) + 1))
        };
        self.bounds(variable, side).map(near).collect()
    }

    fn try_cases(&self, cases: Vec<Cases>, work: &mut u64) -> Option<bool> {
        for (mut row, count) in cases {
            for _ in 0..count {
                if (System { equalities: vec![row.clone()], ..self.clone() }).solve(work)? {
                    return Some(true);
                }
                row[0] -= 1;
            }
        }
        Some(false)
    }
}

/// The greatest common divisor of a row's factors.
fn divisor(row: &Row) -> i128 {
    row[1..].iter().fold(0, |common, &factor| if common == 1 || factor == 0 { common } else { gcd(factor, common) })
}

fn combine(a: &Row, times_a: i128, b: &Row, times_b: i128) -> Option<Row> {
    a.iter().zip(b).map(|(x, y)| modest(x.checked_mul(times_a)?.checked_add(y.checked_mul(times_b)?)?)).collect()
}

fn modest(number: i128) -> Option<i128> {
    (number.unsigned_abs() < LARGEST).then_some(number)
}
