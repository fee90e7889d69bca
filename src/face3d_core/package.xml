<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>face3d_core</name>
  <version>0.1.0</version>
  <description>Face recognition with time-of-flight cameras: the library and the face3d command.</description>
  <maintainer email="maintainers@users.noreply.face3d.example">face3d maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The rest comes from pip, in versions that apt lacks: see pyproject.toml. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
