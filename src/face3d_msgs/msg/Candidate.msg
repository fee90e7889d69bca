# How well an enrolled person fits a face. A candidate is not an identification.

string name
float32 score  # natural-log likelihood ratio; higher is better, and compares across frames
