# What someone who is being guided through an enrolment should do next.

uint32 track      # their face; 0 while there is none
string code       # stable, such as turn_left; the greeter's phrases.yaml lists them all
string text       # in English, in words for them
float32 progress  # 0-1 of the turn
