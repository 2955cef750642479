//! A validator for the part of JSON Schema that `topo schema` uses.

use serde_json::Value;

pub struct Schema(Value);

impl Schema {
    pub fn of(kind: &str) -> Self {
        let text = super::topo(&format!("schema {kind}")).ok();
        Self(serde_json::from_str(&text).unwrap())
    }

    pub fn accepts(&self, value: &Value) -> bool {
        self.fits(&self.0, value)
    }

    fn fits(&self, schema: &Value, value: &Value) -> bool {
        match schema {
            Value::Bool(takes_anything) => *takes_anything,
            Value::Object(rules) => rules.keys().all(|key| self.obeys(schema, key, value)),
            _ => panic!("{schema} is no schema"),
        }
    }

    fn obeys(&self, schema: &Value, keyword: &str, value: &Value) -> bool {
        let rule = &schema[keyword];
        let choices = rule
            .as_array()
            .map_or(std::slice::from_ref(rule), Vec::as_slice);
        let fitting = choices.iter().filter(|choice| self.fits(choice, value));
        let mut items = value.as_array().into_iter().flatten();
        let mut fields = value.as_object().into_iter().flatten();
        match keyword {
            "$ref" => {
                let pointer = rule.as_str().unwrap().trim_start_matches('#');
                self.fits(self.0.pointer(pointer).unwrap(), value)
            }
            "type" => choices.iter().any(|name| has_type(value, name)),
            "enum" | "const" => choices.contains(value),
            "minimum" => !value.is_number() || value.as_f64() >= rule.as_f64(),
            "minItems" => !value.is_array() || Some(items.count() as u64) >= rule.as_u64(),
            "maxItems" => !value.is_array() || Some(items.count() as u64) <= rule.as_u64(),
            "anyOf" => fitting.count() >= 1,
            "oneOf" => fitting.count() == 1,
            "allOf" => fitting.count() == choices.len(),
            "items" => items.all(|item| self.fits(rule, item)),
            "required" => {
                let is_there = |key: &Value| value.get(key.as_str().unwrap()).is_some();
                !value.is_object() || choices.iter().all(is_there)
            }
            "properties" => {
                fields.all(|(key, field)| rule.get(key).is_none_or(|own| self.fits(own, field)))
            }
            "additionalProperties" => fields
                .filter(|(key, _)| schema["properties"].get(key).is_none())
                .all(|(_, field)| self.fits(rule, field)),
            "$schema" | "definitions" | "title" | "description" | "format" | "default" => true,
            _ => panic!("the keyword `{keyword}` is not known here"),
        }
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match name.as_str().unwrap() {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        "null" => value.is_null(),
        other => panic!("`{other}` is no type"),
    }
}
