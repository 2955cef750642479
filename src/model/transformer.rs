//! The shape of a language model, and the counts that follow from it. Biases are left out: they
//! are under 0.1% of the parameters.

/// Sizes are `f64`, since they are only multiplied, and their products pass 2^53 in no real model.
#[derive(Debug, Clone, PartialEq)]
pub struct Transformer {
    pub name: String,
    pub hidden: f64,
    pub layers: u32,
    pub heads: u32,
    pub vocabulary: f64,
    pub attention: Attention,
    pub window: Option<Window>,
    /// The inner width of a dense layer's MLP.
    pub mlp_width: f64,
    /// 3 for a gated MLP, and else 2.
    pub mlp_matrices: f64,
    pub experts: Option<Experts>,
    /// The head multiplies by the embedding's matrix.
    pub ties_embedding: bool,
    /// The tokens of the longest sequence that it takes, where its file is sure of that.
    pub longest_context: Option<u32>,
    /// How its checkpoint is quantised: `awq`, `fp8`, `mxfp4`.
    pub quantised_by: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attention {
    /// Multi-head and grouped-query attention.
    Grouped {
        kv_heads: u32,
        head_width: f64,
        has_norms: bool,
    },
    Latent(Latent),
}

/// Multi-head latent attention, which caches one short vector in place of keys and values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Latent {
    pub query_rank: Option<f64>,
    pub kv_rank: f64,
    /// The widths of a head's key without and with a position, and of its value.
    pub plain_key: f64,
    pub rotary_key: f64,
    pub value: f64,
}

/// Some layers attend only to the latest tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub tokens: f64,
    pub layers: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Experts {
    pub routed: u32,
    /// How many of those a token visits.
    pub visited: f64,
    pub width: f64,
    /// Of all the experts that every token visits, together.
    pub shared_width: f64,
    /// The others are dense.
    pub layers: u32,
}

impl Transformer {
    pub fn parameters(&self) -> f64 {
        let embeddings = if self.ties_embedding { 1.0 } else { 2.0 };
        self.common_weights() + self.expert_weights() + embeddings * self.head() + self.norms()
    }

    /// What one token is multiplied by.
    pub fn active_parameters(&self) -> f64 {
        self.common_weights() + self.visited_weights() + self.head()
    }

    /// Those of all layers that every token is multiplied by.
    pub fn common_weights(&self) -> f64 {
        let of_expert_layers = self.experts.map_or(0.0, |experts| {
            let router = self.hidden * f64::from(experts.routed);
            f64::from(experts.layers) * (router + self.mlp(experts.shared_width))
        });
        let dense_layers = self.depth() - self.expert_layers();
        self.depth() * self.attention_weights()
            + dense_layers * self.mlp(self.mlp_width)
            + of_expert_layers
    }

    /// Of all routed experts.
    pub fn expert_weights(&self) -> f64 {
        self.experts.map_or(0.0, |it| {
            f64::from(it.routed) * self.expert_layers() * self.mlp(it.width)
        })
    }

    /// Of the routed experts that one token visits.
    pub fn visited_weights(&self) -> f64 {
        self.experts.map_or(0.0, |it| {
            it.visited * self.expert_layers() * self.mlp(it.width)
        })
    }

    /// The weights of the head, and as many of the embedding.
    pub fn head(&self) -> f64 {
        self.vocabulary * self.hidden
    }

    pub fn depth(&self) -> f64 {
        f64::from(self.layers)
    }

    pub fn expert_layers(&self) -> f64 {
        self.experts.map_or(0.0, |it| f64::from(it.layers))
    }

    /// How often a token is handed to an expert, in all layers.
    pub fn visits(&self) -> f64 {
        self.experts
            .map_or(0.0, |it| it.visited * self.expert_layers())
    }

    /// Of all heads' queries and values in one layer.
    pub fn attention_width(&self) -> f64 {
        f64::from(self.heads)
            * match self.attention {
                Attention::Grouped { head_width, .. } => 2.0 * head_width,
                Attention::Latent(it) => it.plain_key + it.rotary_key + it.value,
            }
    }

    /// What one layer caches of one token.
    pub fn cache_width(&self) -> f64 {
        match self.attention {
            Attention::Grouped {
                kv_heads,
                head_width,
                ..
            } => 2.0 * f64::from(kv_heads) * head_width,
            Attention::Latent(it) => it.kv_rank + it.rotary_key,
        }
    }

    /// Whether each of `tp` ranks gets whole heads, of queries and of keys.
    pub fn splits_evenly(&self, tp: u32) -> bool {
        let suits_the_keys = match self.attention {
            Attention::Grouped { kv_heads, .. } => {
                kv_heads.is_multiple_of(tp) || tp.is_multiple_of(kv_heads)
            }
            Attention::Latent(_) => true,
        };
        self.heads.is_multiple_of(tp) && suits_the_keys
    }

    /// Into how many parts tensor parallelism splits the cache. Beyond that it is copied.
    pub fn cache_parts(&self, tp: u32) -> f64 {
        match self.attention {
            Attention::Grouped { kv_heads, .. } => f64::from(kv_heads.min(tp)),
            Attention::Latent(_) => 1.0,
        }
    }

    /// The tokens that all layers together hold of a context, and that the next token attends to.
    pub fn held(&self, context: f64) -> f64 {
        self.over_layers(context, |window| window.min(context))
    }

    /// The same for the mean token of a sequence, which sees only those before it.
    pub fn attended(&self, sequence: f64) -> f64 {
        self.over_layers(sequence / 2.0, |window| {
            let window = window.min(sequence);
            window - window * window / (2.0 * sequence)
        })
    }

    /// Of attention in the forward pass, for the mean token of a sequence.
    pub fn attention_flops(&self, sequence: f64) -> f64 {
        2.0 * self.attention_width() * self.attended(sequence)
    }

    /// For one token, forward and backward, with nothing recomputed.
    pub fn training_flops(&self, sequence: f64) -> f64 {
        3.0 * (2.0 * self.active_parameters() + self.attention_flops(sequence))
    }

    fn over_layers(&self, of_a_full_one: f64, of_a_sliding_one: impl Fn(f64) -> f64) -> f64 {
        let Some(window) = self.window else {
            return self.depth() * of_a_full_one;
        };
        let sliding = f64::from(window.layers);
        (self.depth() - sliding) * of_a_full_one + sliding * of_a_sliding_one(window.tokens)
    }

    fn mlp(&self, width: f64) -> f64 {
        self.mlp_matrices * self.hidden * width
    }

    /// Of one layer.
    fn attention_weights(&self) -> f64 {
        let Attention::Latent(it) = self.attention else {
            return self.hidden * (self.attention_width() + self.cache_width());
        };
        let heads = f64::from(self.heads);
        let query_width = heads * (it.plain_key + it.rotary_key);
        let queries = match it.query_rank {
            Some(rank) => rank * (self.hidden + query_width),
            None => self.hidden * query_width,
        };
        let keys_and_values =
            self.hidden * self.cache_width() + it.kv_rank * heads * (it.plain_key + it.value);
        queries + keys_and_values + heads * it.value * self.hidden
    }

    fn norms(&self) -> f64 {
        let in_attention = match self.attention {
            Attention::Grouped {
                has_norms: false, ..
            } => 0.0,
            Attention::Grouped { head_width, .. } => 2.0 * head_width,
            Attention::Latent(it) => it.query_rank.unwrap_or(0.0) + it.kv_rank,
        };
        self.depth() * (2.0 * self.hidden + in_attention) + self.hidden
    }
}
