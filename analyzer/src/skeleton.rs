//! The patterns of recursion that pyp knows, under the names that its report gives them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Skeleton {
    #[strum(to_string = "tree recursion")]
    TreeRecursion,
    #[strum(to_string = "divide and conquer")]
    DivideAndConquer,
    #[strum(to_string = "divide and conquer in place")]
    InPlace,
    #[strum(to_string = "backtracking")]
    Backtracking,
    #[strum(to_string = "independent calls")]
    IndependentCalls,
    #[strum(to_string = "map")]
    Map,
    #[strum(to_string = "map-reduce")]
    MapReduce,
    #[strum(to_string = "tail recursion")]
    TailRecursion,
    #[strum(to_string = "linear recursion")]
    LinearRecursion,
}

impl Skeleton {
    /// What is done with a function of this kind.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::TreeRecursion => "its calls need nothing from each other, so idle threads take the later ones",
            Self::DivideAndConquer => "its calls work on new lists, so idle threads take the later ones",
            Self::InPlace => {
                "a thread that takes a call works on a copy of its range, which is checked and written back in order"
            }
            Self::Backtracking => {
                "a thread that takes a branch works on a copy of the board, and its result counts only if it read \
                 nothing that an earlier branch left changed"
            }
            Self::Map => "it runs as a loop that counts, with no tail copied, and its result grows in place",
            Self::MapReduce => {
                "it runs as a loop that counts, with no tail copied, and its terms are combined as written"
            }
            Self::TailRecursion => "it runs as a loop, in which each step finds the next",
            Self::LinearRecursion => "it runs as one loop down to its base case, and another back up",
            Self::IndependentCalls => "the functions that it calls need nothing from each other, so they run at once",
        }
    }
}
