//! `train` and `serve`, from end to end.

mod common;

use common::*;
use serde_json::Value;

const CHAT: &str = "--model llama-3-70b --input 2048 --output 128";
const PRETRAINING: &str = "--model llama-3-70b --sequence 8192";
const SMALL: &str = r#""hidden_size": 64, "num_hidden_layers": 4, "num_attention_heads": 8,
    "intermediate_size": 256, "vocab_size": 1000, "hidden_act": "silu""#;

fn first(line: &str) -> Value {
    json(line)["results"][0].clone()
}

fn number(value: &Value, path: &str) -> f64 {
    at(value, path).as_f64().unwrap()
}

fn speed(line: &str) -> f64 {
    number(&first(line), "tokens_per_s.expected")
}

/// Serves the small model with more keys.
fn with_keys(keys: &str) -> Run {
    topo_with(
        "serve hgx-h100 --model - --input 100 --output 28 --json",
        &format!("{{{SMALL}{keys}}}"),
    )
}

#[test]
fn models_have_their_published_numbers_of_parameters() {
    let list = json("list models");
    let models = list["models"].as_array().unwrap();
    let defined = std::fs::read_to_string(file("catalog/models.toml")).unwrap();
    assert_eq!(models.len(), defined.matches("\n[").count());
    for (id, parameters) in [
        ("llama-2-7b", 6_738_415_616u64),
        ("llama-3-405b", 405_853_388_800),
        ("mixtral-8x7b", 46_702_792_704),
        ("qwen3-235b-a22b", 235_093_634_560),
        ("deepseek-v3", 671_026_404_352),
    ] {
        let model = models.iter().find(|model| model["id"] == id).unwrap();
        assert_eq!(model["parameters"], parameters, "{id}");
    }
}

#[test]
fn a_sliding_layer_holds_only_its_window() {
    let memory = |keys: &str| {
        let line = "serve hgx-h100 --model - --input 99999 --output 1 --gpus 1 --concurrency 100";
        number(
            &json_with(line, &format!("{{{SMALL}{keys}}}")),
            "results.0.memory.expected",
        ) - 2.0
    };
    let window = r#", "sliding_window": 10"#;
    let half = r#", "layer_types": ["sliding_attention", "full_attention", "sliding_attention", "full_attention"]"#;
    assert!((memory(&format!("{window}{half}")) / memory("") - 0.5).abs() < 0.01);
    assert!(memory(window) < memory("") / 100.0);
    assert_eq!(
        memory(&format!(r#"{window}, "use_sliding_window": false"#)),
        memory("")
    );
}

#[test]
fn what_the_method_does_not_describe_is_refused_by_its_key() {
    for (key, value) in [
        ("mamba_d_state", "16"),
        ("index_topk", "2048"),
        ("layer_types", r#"["linear_attention"]"#),
        ("decoder_sparse_step", "2"),
        ("moe_num_experts", "8"),
        ("num_key_value_heads", "[1, 2]"),
        ("head_dim", "-4"),
        ("attn_type_list", "[1, 0]"),
        ("architectures", r#"["BertForMaskedLM"]"#),
        ("num_key_value_heads", "7"),
    ] {
        let message = with_keys(&format!(r#", "{key}": {value}"#)).refused();
        assert!(message.contains(&format!("`{key}`")), "{message}");
    }
    with_keys(r#", "mlp_only_layers": [], "decoder_sparse_step": 1, "head_dim": null"#).ok();
    with_keys(r#", "attn_type_list": [1, 1]"#).ok();
}

#[test]
fn a_layout_that_cannot_be_is_refused() {
    for (flags, words) in [
        ("--tp 16", "needs 16 GPUs, and this system can give it 8"),
        ("--gpus 9", "needs 9 GPUs"),
        ("--tp 3", "does not divide"),
        ("--ep 2", "needs experts"),
        ("--pp 0", "whole number"),
        ("--hourly 1,2", "one for each"),
        ("--tpot 50ms --measured tokens_per_s=200", "--concurrency"),
        ("--years 4", "needs the price"),
        ("--measured step_time=2s", "does not have"),
    ] {
        let message = topo(&format!("serve hgx-a100 {CHAT} {flags}")).refused();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_job_that_does_not_fit_is_told_what_would_and_that_does() {
    let job = "--model llama-3-405b --input 128 --output 128";
    let result = first(&format!("serve hgx-h100 {job}"));
    assert_eq!(result["fits"], false);
    let message = result["message"].as_str().unwrap();
    assert!(
        message.ends_with("with --precision fp8, or on 16 such GPUs."),
        "{message}"
    );
    for remedy in ["--precision fp8", "--nodes 2"] {
        assert_eq!(
            first(&format!("serve hgx-h100 {job} {remedy}"))["fits"],
            true
        );
    }
}

#[test]
fn a_gpu_without_a_peak_gives_unknown_and_names_the_key() {
    let job = "--model qwen3-1.7b --input 128 --output 128";
    let result = first(&format!("serve dgx-1-p100 {job}"));
    assert!(result["fits"].is_null() && result["tokens_per_s"].is_null());
    assert!(result["message"].as_str().unwrap().contains("bf16_tflops"));
    assert!(speed(&format!("serve dgx-1-p100 {job} --set gpu*.bf16_tflops=21")) > 0.0);
}

#[test]
fn only_the_links_that_a_job_uses_change_its_speed() {
    let inside = format!("serve hgx-h100 {CHAT} --tp 8");
    assert_eq!(
        speed(&inside),
        speed(&format!("{inside} --set nic*.speed=25Gbps"))
    );
    assert!(speed(&format!("{inside} --fail nvswitch0")) < speed(&inside));
    let across =
        format!("train dgx-h100 --nodes 4 {PRETRAINING} --batch 32 --tp 1 --pp 1 --cp 1 --zero 3");
    let slow = first(&format!("{across} --set nic*.speed=25Gbps"));
    assert!(number(&slow, "tokens_per_s.expected") < speed(&across) / 2.0);
    assert_eq!(slow["limit"]["traffic"], serde_json::json!(["dp"]));
    assert!(
        slow["limit"]["message"]
            .as_str()
            .unwrap()
            .contains("25 Gb/s port")
    );
}

#[test]
fn groups_that_run_at_once_share_their_ports_and_uplinks() {
    let job = format!("{PRETRAINING} --batch 8 --tp 8 --pp 1 --cp 1 --zero 1 --recompute full");
    let waited = |system: &str, text: &str| {
        number(
            &json_with(&format!("train {system} {job}"), text),
            "results.0.time.dp",
        )
    };
    let slow = "dgx-h100 --nodes 8 --set nic*.speed=25Gbps";
    let halved = waited(&format!("{slow} --remove nic[1,3,5,7]"), "") / waited(slow, "");
    assert!((1.9..2.1).contains(&halved), "{halved}");
    let tree = |taper: u32| {
        format!(
            "[[part]]\nid = 'small'\nlike = 'qm9700'\nports = 10\n[[node]]\nid = 'n[0-7]'\ntopology = 'dgx-h100'\n\
             [network]\nlayout = 'fat-tree'\nswitch = 'small'\noversubscription = {taper}"
        )
    };
    assert!(waited("-", &tree(4)) > 3.0 * waited("-", &tree(1)));
}

#[test]
fn no_group_straddles_two_racks() {
    let job =
        "--model deepseek-v3 --input 1024 --output 1024 --precision fp8 --tp 1 --pp 1 --ep 64";
    let (one, two) = (
        format!("serve gb200-nvl72 {job}"),
        format!("serve gb200-nvl72 --nodes 2 {job}"),
    );
    assert_eq!(first(&two)["plan"]["gpus"], 128);
    assert!((speed(&two) / speed(&one) - 2.0).abs() < 1e-4);
}

#[test]
fn the_search_is_never_beaten_by_a_fixed_layout_that_fits() {
    let job =
        format!("train dgx-h100 --nodes 8 {PRETRAINING} --batch 128 --set nic*.speed=100Gbps");
    let (best, mut fitting) = (speed(&job), 0);
    for (tp, pp, zero) in [
        (8, 1, 1),
        (8, 4, 1),
        (4, 8, 1),
        (1, 1, 3),
        (2, 1, 3),
        (2, 16, 1),
    ] {
        let fixed = first(&format!("{job} --tp {tp} --pp {pp} --zero {zero}"));
        if fixed["fits"] == true {
            fitting += 1;
            assert!(number(&fixed, "tokens_per_s.expected") <= best, "{fixed}");
        }
    }
    assert!(fitting >= 4);
}

#[test]
fn a_step_is_the_sum_of_its_causes_with_the_bubble_of_its_schedule() {
    let layout = "--tp 8 --pp 8 --cp 1 --micro-batch 1 --zero 1";
    for (interleave, share) in [(1, 7.0 / 71.0), (5, 7.0 / 327.0)] {
        let result = first(&format!(
            "train dgx-h100 --nodes 8 {PRETRAINING} --batch 64 {layout} --interleave {interleave}"
        ));
        let step = number(&result, "step_time.expected");
        let causes = result["time"].as_object().unwrap().values();
        assert!((causes.map(|time| time.as_f64().unwrap()).sum::<f64>() / step - 1.0).abs() < 1e-5);
        assert!((number(&result, "time.bubble") / step / share - 1.0).abs() < 0.01);
        let flops = number(&result, "mfu.expected") * 989e12
            / number(&result, "tokens_per_s_per_gpu.expected");
        assert!((flops / 449_222_541_312.0 - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_limit_on_latency_is_kept_or_said_to_be_missed() {
    let kept = first(&format!("serve hgx-h100 {CHAT} --tpot 40ms"));
    assert!((0.036..=0.04).contains(&number(&kept, "tpot.expected")));
    assert!(number(&kept, "tokens_per_s.expected") < speed(&format!("serve hgx-h100 {CHAT}")));
    let missed = first(&format!("serve hgx-h100 {CHAT} --ttft 1ms"));
    assert_eq!(
        (
            &kept["meets_latency_limits"],
            &missed["meets_latency_limits"]
        ),
        (&true.into(), &false.into())
    );
}

#[test]
fn a_measured_run_scales_every_system() {
    let line = format!("serve hgx-a100 hgx-h100 {CHAT} --tp 8");
    let (plain, scaled) = (
        json(&line),
        json(&format!("{line} --measured tokens_per_s=270")),
    );
    assert_near(&scaled, "results.0.tokens_per_s.expected", 270.0);
    let second = number(&plain, "results.1.tokens_per_s.expected") / number(&scaled, "slowdown");
    assert_near(&scaled, "results.1.tokens_per_s.expected", second);
}

#[test]
fn days_and_cost_follow_from_the_speed() {
    let line = format!("serve hgx-a100 {CHAT} --measured tokens_per_s=1000 --tokens 86.4M");
    let rented = first(&format!("{line} --hourly 0.45"));
    assert_near(&rented, "days.expected", 1.0);
    assert_near(&rented, "cost_per_million_tokens.expected", 1.0);
    let bought = first(&format!("{line} --years 2 --set price=73050"));
    assert_near(&bought, "cost.expected", 100.0);
}

#[test]
fn a_job_across_a_cut_cannot_run() {
    let line =
        format!("train dgx-h100 --nodes 2 {PRETRAINING} --batch 16 --tp 8 --pp 2 --fail n1/nic*");
    assert_eq!(speed(&line), 0.0);
    assert!(topo(&line).ok().contains("cannot run"));
}

/// A spec with a job that leans on the network, and these requirements.
fn spec(require: &str) -> String {
    format!(
        "require = [{require}]\n[[workload]]\nid = 'pre'\nkind = 'train'\nmodel = 'llama-3-8b'\n\
         sequence = 2048\nbatch = 16\ntp = 1\npp = 1\nzero = 3\n"
    )
}

const PRE: &str = "--model llama-3-8b --sequence 2048 --batch 16 --tp 1 --pp 1 --zero 3";
const SLOW_PAIR: &str = "hgx-a100 --nodes 2 --set nic*.speed=25Gbps";

#[test]
fn a_requirement_on_a_job_is_judged_by_the_figure_of_train() {
    let tokens = speed(&format!("train hgx-a100 {PRE}"));
    let status = |system: &str, line: &str| {
        let report = json_with(
            &format!("check {system} --spec -"),
            &spec(&format!("'{line}'")),
        );
        report["results"][0]["status"].clone()
    };
    let at_least = |share: f64| format!("expected pre.tokens_per_s >= {:.0}", tokens * share);
    assert_eq!(status("hgx-a100", &at_least(0.99)), "pass");
    assert_eq!(status("hgx-a100", &at_least(1.01)), "fail");
    assert_eq!(status("dgx-1-p100", &at_least(0.01)), "unknown");
    assert_eq!(status("hgx-a100", "pre.step_time <= 10 s"), "pass");
    assert_eq!(status("hgx-a100", "pre.step_time <= 0.1 s"), "fail");
    assert_eq!(
        status("hgx-a100 --set gpu*.memory=8GB", "pre.step_time <= 100 s"),
        "fail"
    );
}

#[test]
fn a_bad_job_or_a_bad_line_about_one_is_refused() {
    for (text, words) in [
        (spec("'post.tokens_per_s >= 1'"), "unknown workload `post`"),
        (spec("'pre.ttft <= 1 s'"), "a figure of serving"),
        (spec("'nominal pre.mfu >= 40%'"), "no nominal figure"),
        (
            spec("'pre.mfu >= 40%'") + "input = 5",
            "unknown key `input`",
        ),
        (
            spec("'pre.mfu >= 40%'").replace("tp = 1", "tp = 5"),
            "does not divide",
        ),
    ] {
        let message = topo_with("check hgx-a100 --spec -", &text).refused();
        assert!(message.contains(words), "{message}");
    }
    let message = topo_with("faults hgx-a100 --spec -", "require = ['gpu_count >= 8']").refused();
    assert!(message.contains("no [[workload]]"), "{message}");
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn size_finds_the_fewest_nodes_that_serve_a_job() {
    let needed = 2.5 * speed(&format!("serve dgx-h100 {CHAT}"));
    let chat = std::fs::read_to_string(file("docs/examples/chat.toml")).unwrap();
    let chat = chat.replace(">= 300", &format!(">= {needed:.0}"));
    assert_eq!(
        json_with("size --from dgx-h100 --spec -", &chat)["designs"][0]["nodes"],
        3
    );
}

#[test]
fn diff_advise_and_faults_rank_by_the_jobs() {
    let with_spec = |line: &str| json_with(&format!("{line} --spec -"), &spec(""));
    let tokens = speed(&format!("train {SLOW_PAIR} {PRE}"));
    assert_near(
        &with_spec(&format!("diff {SLOW_PAIR}")),
        "jobs.0.tokens_per_s.1.expected",
        tokens,
    );
    let advice = with_spec(&format!("advise {SLOW_PAIR}"));
    assert_near(&advice, "advice.0.jobs.0.before", tokens);
    assert!(number(&advice, "advice.0.jobs.0.ratio") > 1.2);
    assert!(advice["best"].as_str().unwrap().contains("NIC"));
    assert_eq!(
        with_spec("advise hgx-a100")["advice"],
        serde_json::json!([])
    );
    let faults = with_spec(&format!("faults {SLOW_PAIR}"));
    let ratios = faults["faults"].as_array().unwrap().iter();
    let ratios = Vec::from_iter(ratios.map(|fault| number(fault, "jobs.0.ratio").min(1.0)));
    assert!(
        ratios[0] < 0.95 && ratios.is_sorted_by(|a, b| *a <= b + 1e-3),
        "{ratios:?}"
    );
}

#[test]
fn a_gpu_that_has_lost_its_host_serves_nothing() {
    let line = "serve hgx-a100 --model llama-3-8b --input 128 --output 128 --tp 1";
    assert_eq!(
        first(&format!("{line} --fail gpu0:*@pcie"))["plan"]["gpus"],
        7
    );
}

#[test]
fn a_node_that_is_cut_off_is_left_out_whichever_it_is() {
    let job = "--model llama-3-8b --sequence 8192 --batch 96";
    let without = |node| format!("train dgx-h100 --nodes 4 {job} --fail {node}/nic*");
    assert_eq!(speed(&without("n0")), speed(&without("n3")));
    assert!(speed(&without("n0")) > 2.0 * speed(&format!("train dgx-h100 {job}")));
    assert!(topo(&without("n0")).prose().contains("leaves out 8 GPUs"));
}

#[test]
fn a_gpu_that_the_job_may_not_use_changes_nothing() {
    let line = "serve hgx-a100 --model llama-3-70b --input 2048 --output 128 --gpus 4";
    assert_eq!(
        speed(&format!("{line} --set gpu7.memory=16GB")),
        speed(line)
    );
}

#[test]
fn layers_that_do_not_divide_evenly_are_spelled_out_for_megatron() {
    let line =
        "train dgx-h100 --nodes 8 --model llama-3-70b --sequence 8192 --batch 128 --tp 4 --pp 4";
    // 3 + 8 × 4 + 14 × 3 + 3 are its 80 layers, on 4 × 6 stages.
    let uneven = topo(&format!("{line} --interleave 6")).ok();
    assert!(uneven.contains("'Ettt|(tttt|)*8(ttt|)*14tttL'"), "{uneven}");
    assert!(
        topo(&format!("{line} --interleave 5"))
            .ok()
            .contains("per-pipeline-rank 5")
    );
}
