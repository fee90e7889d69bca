cmake_minimum_required(VERSION 3.20)
project(face3d_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Candidate.msg
  msg/Face.msg
  msg/Hint.msg
  msg/PersonEvent.msg
  msg/RecognitionResult.msg
  msg/Visit.msg
  srv/Enroll.srv
  srv/EnrollVisit.srv
  srv/ExplainVisit.srv
  srv/ListPeople.srv
  srv/ListVisits.srv
  srv/MergePeople.srv
  srv/RemovePerson.srv
  srv/RenamePerson.srv
  srv/SetExpiry.srv
  srv/SetSpokenName.srv
  action/GuidedEnroll.action
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
