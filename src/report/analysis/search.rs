//! What a search learnt about the space that it searched.

use indexmap::IndexMap;
use serde::Serialize;

use crate::measure::model::Model;
use crate::measure::{Record, standings};

/// With fewer variants for each factor, the model's shares would be mostly its own assumptions.
const FEWEST_VARIANTS_PER_FACTOR: usize = 3;

#[derive(Debug, Serialize)]
pub struct Search {
    pub combinations: u64,
    /// Each factor's share of the differences among variants, by the search's model, largest first.
    pub importance: IndexMap<String, f64>,
}

impl Search {
    pub fn of(record: &Record) -> Option<Self> {
        let design = record.design();
        let combinations = design.searched?;
        let mut standings = standings(record);
        // A value that only ever fails would otherwise seem to matter most for the speed.
        standings.retain(|standing| standing.cost.is_finite());
        let mut importance = IndexMap::new();
        if standings.len() >= FEWEST_VARIANTS_PER_FACTOR * design.factors.len().max(1) {
            let shares = Model::fit(design, &standings, None).importance(design, &standings);
            let names = design.factors.iter().map(|factor| factor.name.clone());
            importance.extend(names.zip(shares));
            importance.sort_by(|_, a, _, b| b.total_cmp(a));
        }
        Some(Self {
            combinations,
            importance,
        })
    }
}
