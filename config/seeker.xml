<!-- A round two-wheeled base with a camera, and four posts, in a room of 3 x 3 m. -->
<mujoco model="seeker">
  <option timestep="0.01" integrator="implicitfast"/>
  <statistic extent="3" center="0 0 0.2"/>

  <visual>
    <headlight ambient="0.35 0.35 0.35" diffuse="0 0 0" specular="0 0 0"/>
    <!-- Without a GPU, most of a small picture's time goes on its triangles. -->
    <quality numslices="16" numstacks="2" numquads="1"/>
  </visual>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.62 0.52 0.4"
             rgb2="0.42 0.38 0.34" mark="random" random="0.1" markrgb="0.3 0.27 0.22"/>
    <material name="tiles" texture="tiles" texrepeat="5 5"/>
  </asset>

  <default>
    <default class="wall">
      <geom type="box" condim="1" priority="1"/>
    </default>
    <default class="post">
      <geom type="cylinder" size="0.08 0.15" pos="0 0 0.1"/>
    </default>
    <default class="wheel">
      <joint axis="0 1 0" armature="0.002"/>
      <geom type="sphere" size="0.05" mass="0.1" rgba="0.1 0.1 0.1 1"/>
      <velocity kv="0.5" forcerange="-1 1"/>
    </default>
    <default class="caster">
      <geom type="sphere" size="0.015" mass="0.02" condim="1" priority="1" rgba="0.1 0.1 0.1 1"/>
    </default>
  </default>

  <worldbody>
    <light directional="true" dir="0.5 0.3 -0.8" diffuse="0.6 0.58 0.54"/>
    <light directional="true" dir="-0.4 -0.7 -0.6" diffuse="0.3 0.31 0.34"/>
    <geom name="floor" type="plane" size="1.6 1.6 1" material="tiles"/>
    <geom class="wall" pos="1.55 0 1.2" size="0.05 1.6 1.2" rgba="0.9 0.88 0.8 1"/>
    <geom class="wall" pos="-1.55 0 1.2" size="0.05 1.6 1.2" rgba="0.8 0.82 0.85 1"/>
    <geom class="wall" pos="0 1.55 1.2" size="1.6 0.05 1.2" rgba="0.85 0.8 0.72 1"/>
    <geom class="wall" pos="0 -1.55 1.2" size="1.6 0.05 1.2" rgba="0.88 0.88 0.88 1"/>

    <body name="base" pos="0 0 0.05">
      <freejoint/>
      <geom type="cylinder" size="0.12 0.03" pos="0 0 0.01" mass="1.5" rgba="0.25 0.25 0.28 1"/>
      <geom class="caster" pos="0.1 0 -0.0345"/>
      <geom class="caster" pos="-0.1 0 -0.0345"/>
      <camera name="camera" pos="0.08 0 0.1" xyaxes="0 -1 0 0.17 0 0.98" fovy="70"/>
      <body name="left_wheel" pos="0 0.09 0" childclass="wheel">
        <joint name="left_wheel"/>
        <geom/>
      </body>
      <body name="right_wheel" pos="0 -0.09 0" childclass="wheel">
        <joint name="right_wheel"/>
        <geom/>
      </body>
    </body>

    <!-- Their frames are as high as the base's, so the distance between the two is along the floor. -->
    <body name="red" pos="1 1 0.05"><geom class="post" rgba="0.85 0.12 0.1 1"/></body>
    <body name="green" pos="-1 1 0.05"><geom class="post" rgba="0.12 0.7 0.2 1"/></body>
    <body name="blue" pos="-1 -1 0.05"><geom class="post" rgba="0.12 0.25 0.85 1"/></body>
    <body name="yellow" pos="1 -1 0.05"><geom class="post" rgba="0.85 0.75 0.1 1"/></body>
  </worldbody>

  <actuator>
    <velocity class="wheel" joint="left_wheel"/>
    <velocity class="wheel" joint="right_wheel"/>
  </actuator>
</mujoco>
