//! Reads a model's shape from a Hugging Face `config.json`, or from the catalog, which has the same
//! keys. What the method of `train` and `serve` does not describe is refused.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Problem, disk, limits, source};
use crate::catalog::models;
use crate::model::transformer::{Attention, Experts, Latent, Window};
use crate::model::{Place, Source, Transformer};
use crate::units::BadValue;

/// No size of a real model comes near it.
const MOST: u64 = 10_000_000;

/// Keys that begin so belong to other kinds of model, with what those are.
const FOREIGN_KEYS: [(&str, &str); 16] = [
    ("mamba_", "state-space layers"),
    ("ssm_", "state-space layers"),
    ("state_size", "state-space layers"),
    ("hybrid_override_pattern", "layers of several kinds"),
    ("layers_block_type", "layers of several kinds"),
    ("block_types", "layers of several kinds"),
    ("block_configs", "unequal layers"),
    ("mlp_only_layers", "unequal layers"),
    ("linear_", "linear attention"),
    ("index_topk", "sparse attention"),
    ("attention_chunk_size", "chunked attention"),
    ("num_kv_shared_layers", "layers that share a cache"),
    ("cross_attention_layers", "cross-attention"),
    ("is_encoder_decoder", "an encoder"),
    ("type_vocab_size", "an encoder"),
    ("ffn_config", "experts that are described in another way"),
];
/// Unless it is 1, only some layers have experts.
const STEPS_BETWEEN_EXPERT_LAYERS: [&str; 3] = [
    "decoder_sparse_step",
    "moe_layer_freq",
    "interleave_moe_layer_step",
];
/// Families whose files leave out `tie_word_embeddings` where it is true.
const TIED_BY_DEFAULT: [&str; 9] = [
    "gemma",
    "gpt2",
    "gpt_bigcode",
    "bloom",
    "opt",
    "falcon",
    "cohere",
    "mpt",
    "starcoder2",
];

/// Families whose MLP is gated, whatever their files say of the activation.
const GATED: [&str; 7] = [
    "gemma", "llama", "mistral", "mixtral", "qwen", "deepseek", "chatglm",
];
/// Gemma 3's files leave out what equals these defaults of its class, `Gemma3TextConfig`.
const DEFAULTS_OF_GEMMA_3: [(&str, u32); 4] = [
    ("vocab_size", 262_208),
    ("num_attention_heads", 8),
    ("num_key_value_heads", 4),
    ("head_dim", 256),
];

/// `name` is a file or a folder, looked for in `folder`, or else a built-in model.
pub fn load(name: &str, folder: &Path) -> Result<Transformer, Problem> {
    let mut path = folder.join(name);
    if path.join("config.json").is_file() {
        path.push("config.json");
    }
    if let Some(keys) = models::named(name).filter(|_| !disk::is_file(&path)) {
        return Config { keys, source: None }.read(&name.to_lowercase());
    }
    if name == "-" {
        path = name.into();
    } else if !disk::exists(&path) && !name.to_lowercase().ends_with(".json") {
        let error = BadValue::unknown("model", name, models::names());
        return Err(error.at(None));
    }
    parse(&source::read(&path, limits::FILE_BYTES).map_err(|error| error.at(None))?)
}

pub fn builtins() -> impl Iterator<Item = Transformer> {
    let read = |name| {
        Config {
            keys: models::named(name)?,
            source: None,
        }
        .read(name)
        .ok()
    };
    models::names().filter_map(read)
}

pub fn parse(source: &Arc<Source>) -> Result<Transformer, Problem> {
    let mut keys: Map<String, Value> = serde_json::from_str(&source.text).map_err(|error| {
        let message = format!("`{}` is not a valid config.json: {error}", source.name);
        BadValue::new(message).at(None)
    })?;
    // A model that also takes pictures has its language model's keys there.
    if let Some(Value::Object(of_the_text)) = keys.remove("text_config") {
        keys.extend(of_the_text);
    }
    if keys
        .get("model_type")
        .is_some_and(|kind| kind == "gemma3_text")
    {
        for (key, value) in DEFAULTS_OF_GEMMA_3 {
            keys.entry(key).or_insert(value.into());
        }
    }
    Config {
        keys: &keys,
        source: Some(source),
    }
    .read(&source.name)
}

struct Config<'a> {
    keys: &'a Map<String, Value>,
    source: Option<&'a Arc<Source>>,
}

impl Config<'_> {
    fn read(&self, name: &str) -> Result<Transformer, Problem> {
        self.refuse_other_kinds()?;
        let hidden = f64::from(self.needed(&["hidden_size", "n_embd", "n_embed", "d_model"])?);
        let layers = self.needed(&["num_hidden_layers", "n_layer", "n_layers", "num_layers"])?;
        let heads = self.needed(&["num_attention_heads", "n_head", "n_heads"])?;
        let mlp_width = self.mlp_width(hidden)?;
        let is_tied = self
            .keys
            .get("tie_word_embeddings")
            .and_then(Value::as_bool);
        Ok(Transformer {
            name: name.to_owned(),
            longest_context: self.longest_context(),
            quantised_by: self.quantised_by(),
            hidden,
            layers,
            heads,
            vocabulary: f64::from(self.needed(&["vocab_size", "padded_vocab_size"])?),
            attention: self.attention(hidden, heads)?,
            window: self.window(layers)?,
            mlp_width,
            mlp_matrices: if self.is_gated() { 3.0 } else { 2.0 },
            experts: self.experts(layers, mlp_width)?,
            ties_embedding: is_tied
                .unwrap_or(TIED_BY_DEFAULT.iter().any(|family| self.is_of(family))),
        })
    }

    fn refuse_other_kinds(&self) -> Result<(), Problem> {
        for key in self.keys.keys().filter(|key| self.is_set(key)) {
            if let Some((_, what)) = FOREIGN_KEYS
                .iter()
                .find(|(start, _)| key.starts_with(start))
            {
                return Err(self.not_described(key, what));
            }
        }
        // 1 stands for full attention.
        if self.list("attn_type_list").any(|kind| kind != 1) {
            return Err(self.not_described("attn_type_list", "linear attention"));
        }
        let mut classes = self.list("architectures").filter_map(Value::as_str);
        if classes.any(|class| class.ends_with("ForMaskedLM") || class.contains("Bert")) {
            return Err(self.not_described("architectures", "an encoder"));
        }
        for key in STEPS_BETWEEN_EXPERT_LAYERS {
            if self.is_set(key) && self.keys[key] != 1 {
                return Err(self.not_described(key, "unequal layers"));
            }
        }
        Ok(())
    }

    fn mlp_width(&self, hidden: f64) -> Result<f64, Problem> {
        const KEYS: [&str; 4] = ["intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"];
        if self.size(&KEYS)?.is_none()
            && ["gpt", "bloom", "falcon", "mpt"]
                .iter()
                .any(|it| self.is_of(it))
        {
            return Ok(self.size(&["expansion_ratio"])?.unwrap_or(4.0) * hidden);
        }
        Ok(f64::from(self.needed(&KEYS)?))
    }

    fn is_gated(&self) -> bool {
        let activation = self.keys.get("hidden_act").and_then(Value::as_str);
        GATED.iter().any(|family| self.is_of(family))
            || matches!(activation, Some("silu" | "swish" | "swiglu" | "geglu"))
    }

    /// Scaled positions reach further than the file's own figure.
    fn longest_context(&self) -> Option<u32> {
        let longest = self
            .count(&["max_position_embeddings", "n_positions"])
            .ok()?;
        longest.filter(|_| !self.is_set("rope_scaling"))
    }

    fn quantised_by(&self) -> Option<String> {
        let method = self.keys.get("quantization_config")?.get("quant_method")?;
        method.as_str().map(str::to_owned)
    }

    fn attention(&self, hidden: f64, heads: u32) -> Result<Attention, Problem> {
        if let Some(kv_rank) = self.size(&["kv_lora_rank"])? {
            return Ok(Attention::Latent(Latent {
                query_rank: self.size(&["q_lora_rank"])?,
                kv_rank,
                plain_key: f64::from(self.needed(&["qk_nope_head_dim"])?),
                rotary_key: f64::from(self.needed(&["qk_rope_head_dim"])?),
                value: f64::from(self.needed(&["v_head_dim"])?),
            }));
        }
        let by_default = if self.is_set("multi_query") { 1 } else { heads };
        const KEYS: [&str; 3] = [
            "num_key_value_heads",
            "num_kv_heads",
            "multi_query_group_num",
        ];
        let kv_heads = self.count(&KEYS)?.unwrap_or(by_default);
        if !heads.is_multiple_of(kv_heads) {
            let message = format!("`{}` does not divide the {heads} attention heads", KEYS[0]);
            return Err(self.at_key(KEYS[0], BadValue::new(message)));
        }
        Ok(Attention::Grouped {
            kv_heads,
            head_width: self
                .size(&["head_dim", "kv_channels"])?
                .unwrap_or(hidden / f64::from(heads)),
            has_norms: self.is_of("qwen3"),
        })
    }

    fn window(&self, all: u32) -> Result<Option<Window>, Problem> {
        let layers = if let Some(Value::Array(kinds)) = self.keys.get("layer_types") {
            let is_sliding = |kind: &&Value| **kind == "sliding_attention";
            if let Some(other) = kinds
                .iter()
                .find(|kind| !is_sliding(kind) && **kind != "full_attention")
            {
                return Err(
                    self.not_described("layer_types", &format!("layers of the type {other}"))
                );
            }
            kinds.iter().filter(is_sliding).count().min(all as usize) as u32
        } else if self.keys.get("use_sliding_window") == Some(&Value::Bool(false)) {
            0
        } else if let Some(period) = self.count(&["sliding_window_pattern"])? {
            all - all / period
        } else if self.is_of("gemma3") {
            all - all / 6
        } else if self.is_of("gemma2") {
            all - all / 2
        } else {
            all
        };
        let tokens = self.size(&["sliding_window"])?.filter(|_| layers > 0);
        Ok(tokens.map(|tokens| Window { tokens, layers }))
    }

    fn experts(&self, all_layers: u32, mlp_width: f64) -> Result<Option<Experts>, Problem> {
        let routed = self.count(&["num_local_experts", "num_experts", "n_routed_experts"])?;
        let Some(routed) = routed else {
            let counts_experts = |key: &&String| key.contains("experts") && self.is_set(key);
            return match self.keys.keys().find(counts_experts) {
                Some(key) => {
                    Err(self.not_described(key, "experts that are described in another way"))
                }
                None => Ok(None),
            };
        };
        let visited = self.needed(&["num_experts_per_tok", "experts_per_token"])?;
        if visited > routed {
            let message = format!("a token cannot visit {visited} of {routed} experts");
            return Err(self.at_key("num_experts_per_tok", BadValue::new(message)));
        }
        let width = self.size(&["moe_intermediate_size"])?.unwrap_or(mlp_width);
        let shared = self.size(&["n_shared_experts", "num_shared_experts"])?;
        let shared_width = self.size(&[
            "shared_expert_intermediate_size",
            "shared_intermediate_size",
        ])?;
        let dense_layers = self.count(&["first_k_dense_replace"])?.unwrap_or(0);
        let experts = Experts {
            routed,
            visited: f64::from(visited),
            width,
            shared_width: shared_width.unwrap_or(shared.unwrap_or(0.0) * width),
            layers: all_layers.saturating_sub(dense_layers),
        };
        Ok((experts.layers > 0).then_some(experts))
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.keys
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    }

    fn is_of(&self, family: &str) -> bool {
        let kind = self.keys.get("model_type").and_then(Value::as_str);
        kind.is_some_and(|kind| kind.starts_with(family))
    }

    /// Files list many keys only to switch them off.
    fn is_set(&self, key: &str) -> bool {
        match self.keys.get(key) {
            None | Some(Value::Null | Value::Bool(false)) => false,
            Some(Value::Array(items)) => !items.is_empty(),
            Some(other) => *other != 0,
        }
    }

    /// Under the first of these names that is set.
    fn count(&self, names: &[&str]) -> Result<Option<u32>, Problem> {
        let Some(&key) = names.iter().find(|key| self.is_set(key)) else {
            return Ok(None);
        };
        let error = match &self.keys[key] {
            Value::Array(_) => return Err(self.not_described(key, "unequal layers")),
            value => match value.as_u64() {
                Some(count @ ..=MOST) => return Ok(Some(count as u32)),
                _ => BadValue::new(format!("`{key}` must be a whole number from 1 to {MOST}")),
            },
        };
        Err(self.at_key(key, error))
    }

    fn size(&self, names: &[&str]) -> Result<Option<f64>, Problem> {
        Ok(self.count(names)?.map(f64::from))
    }

    fn needed(&self, names: &[&str]) -> Result<u32, Problem> {
        self.count(names)?.ok_or_else(|| {
            let file = self.source.map_or("the model", |source| &source.name);
            let error = BadValue::new(format!("`{file}` gives no `{}` above 0", names[0]));
            error
                .help("add it, from the model's card or its class's defaults")
                .at(None)
        })
    }

    fn not_described(&self, key: &str, what: &str) -> Problem {
        let error = BadValue::new(format!(
            "`{key}` shows a model with {what}, which topo does not describe"
        ));
        let help =
            "it takes decoders, dense or with experts, with grouped, latent or sliding attention";
        self.at_key(key, error.help(help))
    }

    fn at_key(&self, key: &str, error: BadValue) -> Problem {
        let whole = self
            .source
            .map(|source| Place::new(source, 0..source.text.len()));
        error.at(whole
            .map(|whole| whole.narrowed(&format!("\"{key}\"")))
            .as_ref())
    }
}
