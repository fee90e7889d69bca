# Someone came into view, turned to the robot, turned away, or has gone. Only verified faces raise
# events, unless the recogniser runs with unverified:=true: then see face.verified.

string ARRIVED="arrived"                  # an enrolled person; see face.person_id
string LEFT="left"
string VISITOR_ARRIVED="visitor_arrived"  # someone who is not enrolled; see face.visitor
string VISITOR_LEFT="visitor_left"
string ENGAGED="engaged"                  # either of them; see face.engaged
string DISENGAGED="disengaged"

std_msgs/Header header  # of the result that settled it
string event            # one of the constants above
string name             # empty for a visitor
Face face               # as last seen
