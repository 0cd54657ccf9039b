"""A bag through the policy and the safety filter: offline, or live through the real nodes."""
