# One face's time in view. The recogniser keeps the last ones, in memory only.

string id                      # for ExplainVisit and EnrollVisit; never used again after a restart
builtin_interfaces/Time began  # by the clock of the recogniser's host
builtin_interfaces/Time ended  # when the face was last seen
string status                  # one of Face's constants
string name                    # empty unless recognized
string person_id
string visitor
uint8[] thumbnail              # a PNG file
