"""The default model: a two-stage gate encoder, and a policy that flies on remembered gates."""
