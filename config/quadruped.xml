<!-- A quadruped of 8 kg, half a metre long, with three position servos in each leg. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0" armature="0.01" damping="0.1" frictionloss="0.1"/>
    <!-- The robot touches the floor, and not itself. -->
    <geom contype="1" conaffinity="0" rgba="0.25 0.25 0.28 1"/>
    <position kp="40" kv="1.5" forcerange="-20 20"/>
    <default class="swing"><joint axis="1 0 0" range="-0.7 0.7"/></default>
    <default class="hip"><joint range="-0.8 2.4"/></default>
    <default class="knee"><joint range="-2.6 -0.5"/></default>
    <default class="shoulder"><geom type="sphere" size="0.042" mass="0.45"/></default>
    <default class="thigh">
      <geom type="capsule" fromto="0 0 0 0 0 -0.18" size="0.022" mass="0.4" rgba="0.95 0.6 0.1 1"/>
    </default>
    <default class="shin"><geom type="capsule" fromto="0 0 0 0 0 -0.17" size="0.012" mass="0.12"/></default>
    <default class="foot"><geom type="sphere" pos="0 0 -0.18" size="0.022" mass="0.03"/></default>
  </default>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.85 0.85 0.85" rgb2="0.7 0.72 0.75" width="64" height="64"/>
    <material name="tiles" texture="tiles" texrepeat="2 2" texuniform="true"/>
  </asset>
  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="tiles" rgba="1 1 1 1"/>
    <body name="base_link" pos="0 0 0.29">
      <freejoint/>
      <geom type="box" size="0.22 0.07 0.045" mass="3.8" rgba="0.95 0.6 0.1 1"/>
      <geom name="head" type="box" pos="0.25 0 0.02" size="0.03 0.045 0.03" mass="0.2"/>
      <site name="imu"/>
      <body name="lf_shoulder" pos="0.19 0.06 0">
        <joint name="lf_swing" class="swing"/>
        <geom class="shoulder" pos="0 0.03 0"/>
        <body name="lf_thigh" pos="0 0.07 0">
          <joint name="lf_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="lf_shin" pos="0 0 -0.18">
            <joint name="lf_knee" class="knee"/>
            <geom class="shin"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="rf_shoulder" pos="0.19 -0.06 0">
        <joint name="rf_swing" class="swing"/>
        <geom class="shoulder" pos="0 -0.03 0"/>
        <body name="rf_thigh" pos="0 -0.07 0">
          <joint name="rf_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="rf_shin" pos="0 0 -0.18">
            <joint name="rf_knee" class="knee"/>
            <geom class="shin"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="lh_shoulder" pos="-0.19 0.06 0">
        <joint name="lh_swing" class="swing"/>
        <geom class="shoulder" pos="0 0.03 0"/>
        <body name="lh_thigh" pos="0 0.07 0">
          <joint name="lh_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="lh_shin" pos="0 0 -0.18">
            <joint name="lh_knee" class="knee"/>
            <geom class="shin"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="rh_shoulder" pos="-0.19 -0.06 0">
        <joint name="rh_swing" class="swing"/>
        <geom class="shoulder" pos="0 -0.03 0"/>
        <body name="rh_thigh" pos="0 -0.07 0">
          <joint name="rh_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="rh_shin" pos="0 0 -0.18">
            <joint name="rh_knee" class="knee"/>
            <geom class="shin"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="lf_swing"/><position joint="lf_hip"/><position joint="lf_knee"/>
    <position joint="rf_swing"/><position joint="rf_hip"/><position joint="rf_knee"/>
    <position joint="lh_swing"/><position joint="lh_hip"/><position joint="lh_knee"/>
    <position joint="rh_swing"/><position joint="rh_hip"/><position joint="rh_knee"/>
  </actuator>
</mujoco>
