#include "harness/scenario/json_schema.h"

#include "harness/scenario/scenario_shape.h"

namespace stressrig {
namespace {

Json quantity(const std::string& units) {
  return {{"type", "string"}, {"pattern", "^[0-9]+(\\.[0-9]+)? ?(" + units + ")$"}};
}

Json bounded(const char* type, const Param& param) {
  Json schema{{"type", type}, {"minimum", param.min}};
  if (std::isfinite(param.max)) schema["maximum"] = param.max;
  return schema;
}

void add_value_forms(const Param& param, Json& forms) {
  const Json size = quantity("[KMGT]i?B?|B");
  switch (param.type) {
    case ParamType::boolean: forms.push_back({{"type", "boolean"}}); break;
    case ParamType::integer: forms.push_back(bounded("integer", param)); break;
    case ParamType::real: forms.push_back(bounded("number", param)); break;
    case ParamType::size: forms.push_back(size); break;
    case ParamType::duration: forms.push_back(quantity("us|ms|s|m|h")); break;
    case ParamType::signal: forms.push_back({{"type", Json::array({"string", "integer"})}}); break;
    case ParamType::amount:
      forms.push_back(size);
      forms.push_back(bounded("integer", param));
      break;
    case ParamType::text:
      forms.push_back({{"type", Json::array({"string", "number", "boolean"})}});
      break;
    case ParamType::path:
    case ParamType::folder: forms.push_back({{"type", "string"}}); break;
    case ParamType::command:
    case ParamType::word: break;
  }
  if (!param.words.empty()) forms.push_back({{"enum", param.words}});
}

Json typed_default(const Param& param, const std::string& text) {
  const bool plain = param.type == ParamType::boolean || param.type == ParamType::integer ||
                     param.type == ParamType::real;
  return plain && Json::accept(text) ? Json::parse(text) : Json(text);
}

Json schema_of(const Shape& shape);

Json object_of(const std::vector<Shape>& keys) {
  Json object{{"type", "object"}, {"additionalProperties", false}};
  for (const Shape& key : keys) {
    object["properties"][key.param.name] = schema_of(key);
    if (key.param.required) object["required"].push_back(key.param.name);
  }
  return object;
}

Json schema_of(const Shape& shape) {
  Json forms = Json::array();
  if (shape.takes_value) add_value_forms(shape.param, forms);
  if (!shape.keys.empty()) forms.push_back(object_of(shape.keys));
  for (const Shape& other : shape.instead) forms.push_back(schema_of(other));
  for (const Shape& kind : shape.kinds) forms.push_back(schema_of(kind));
  for (const Shape& each : shape.any_key) {
    forms.push_back({{"type", "object"}, {"additionalProperties", schema_of(each)}});
  }
  for (const Shape& item : shape.item) {
    forms.push_back({{"type", "array"}, {"items", schema_of(item)}});
  }
  Json schema = forms.size() == 1 ? forms.front() : Json{{"anyOf", forms}};
  if (!shape.param.help.empty()) schema["description"] = shape.param.help;
  if (shape.param.fallback) schema["default"] = typed_default(shape.param, *shape.param.fallback);
  return schema;
}

}  // namespace

Json scenario_json_schema() {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"title", "stressrig scenario"}};
  schema.update(schema_of(scenario_shape()));
  schema["properties"]["matrix"] = {
      {"description", "Runs every combination. Keys are dotted paths, such as faults.0.amount."},
      {"type", "object"},
      {"additionalProperties", {{"type", "array"}, {"minItems", 1}}}};
  schema["patternProperties"]["^x-"] = {{"description", "Ignored: a place for YAML anchors."}};
  return schema;
}

}  // namespace stressrig
